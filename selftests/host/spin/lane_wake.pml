/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One side of a lane makes progress while the other waits for it, in an ioctl or
 * with edge-triggered epoll. Progress is a new message, or room for one: both
 * directions work alike. The waiter must hear of all progress whose call has
 * returned. If the active side is killed, the kernel seals the lane and wakes it.
 *
 * The active side follows userlib/src/core/lend.c and borrow.c, and the kernel
 * follows module/ipc/lane.c.
 */

#define STEPS		3

#define PROGRESS	0
#define WAKE		1
#define UNFENCED	2
#define WORDS		3
#define PENDING_STORES	3

#include "memory.pml"

bool is_fencing = true;
bool uses_epoll, is_on_queue, is_woken, is_dead;
byte finished, seen;

hidden byte wake_up_is_lost;

/* A sleeping task leaves the wait queue when it is woken. An epoll entry stays. */
inline wake_up()
{
	d_step {
		is_woken = is_woken || is_on_queue;
		is_on_queue = is_on_queue && uses_epoll
	}
}

inline wake_by_ioctl()
{
	store_release(THREAD, UNFENCED, 0);
	is_fencing = true;
	full_barrier(THREAD);
	wake_up();
	lock();
	if
#ifdef WITHOUT_LOOK_AT_QUEUE
	:: store(THREAD, WAKE, 0)
#else
	:: !is_on_queue -> store(THREAD, WAKE, 0)
	:: else
#endif
	fi;
	unlock(THREAD)
}

proctype active_side() provided (!is_dead)
{
	do
	:: finished < STEPS ->
		store_release(THREAD, PROGRESS, finished + 1);
		if
		:: is_fencing ->
#ifdef WITHOUT_FENCE
			skip
#else
			full_barrier(THREAD)
#endif
		:: is_fencing ->
			is_fencing = false;
#ifdef WITHOUT_LAST_FENCE
			full_barrier(THREAD);
			store(THREAD, UNFENCED, 1)
#else
			store(THREAD, UNFENCED, 1);
			full_barrier(THREAD)
#endif
		:: else
		fi;
		if
		:: load(THREAD, WAKE) -> wake_by_ioctl()
		:: else
		fi;
		finished++
	:: break
	od
}

inline ask_for_wake()
{
	is_on_queue = true;
	do
	:: lock(); break
	:: is_dead -> goto asked
	od;
	if
	:: !load(KERNEL, WAKE) ->
		store(KERNEL, WAKE, 1);
#ifndef WITHOUT_WAITERS_BARRIER
		full_barrier(KERNEL);
#endif
#ifndef WITHOUT_INTERRUPT
		if
		:: load(KERNEL, UNFENCED) -> full_barrier(THREAD)
		:: else
		fi
#endif
	:: else
	fi;
	is_locked = false;
asked:
	skip
}

proctype waiter()
{
	do
	:: if
		:: !uses_epoll || !is_on_queue -> ask_for_wake()
		:: else
		fi;
		if
		:: load(KERNEL, PROGRESS) > seen -> is_on_queue = is_on_queue && uses_epoll
		:: else ->
end:			is_woken;
			is_woken = false
		fi;
		seen = load(KERNEL, PROGRESS)
	od
}

proctype killer()
{
	if
	:: is_dead = true;
		full_barrier(THREAD);
#ifndef WITHOUT_WAKE_ON_SEAL
		wake_up()
#endif
	:: skip
	fi
}

init {
	atomic {
		if
		:: uses_epoll = true
		:: skip
		fi;
		run store_buffer(THREAD);
		run store_buffer(KERNEL);
		run active_side();
		run waiter();
		run killer()
	}

	timeout;
	d_step {
		wake_up_is_lost = seen < memory[PROGRESS];
		assert(!wake_up_is_lost)
	}
}
