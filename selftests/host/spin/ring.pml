/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One thread receives buffers and frees them to its return ring, while the idle
 * timer parks the cache and a waiter arrives, in either order. After that nobody
 * looks at the ring unless the thread calls in, so no entry may be left on it.
 *
 * The thread follows pm_cache_return() in userlib/src/core/cache.c. The kernel follows
 * module/tcache/recall.c and tcache.c, under the names used there.
 */

#define BUFFERS		3
#define RING_ENTRIES	2

#define WAKE		0
#define TAIL		1
#define HEAD		2
#define ACCOUNT_BITS	3	/* the client has held a buffer of the waiter's account */
#define STARVED_BITS	4
#define RING		5
#define WORDS		(RING + RING_ENTRIES)
#define PENDING_STORES	4

#include "memory.pml"

/* The kernel's books. Buffers count from 1. */
byte ring_head;
bool is_parked;

hidden byte entry, entry_is_wrong, wake_up_is_lost;

inline update_wake(cpu)
{
	wake = is_parked || load(cpu, ACCOUNT_BITS) && load(cpu, STARVED_BITS);
	atomic { store(cpu, WAKE, wake); wake = false }
}

inline drain_ring(cpu)
{
	tail = load(cpu, TAIL);
	if
	:: ring_head < tail ->
		do
		:: d_step {
			ring_head < tail;
			entry = load(cpu, RING + ring_head % RING_ENTRIES);
			ring_head++;
			entry_is_wrong = entry != ring_head;
			assert(!entry_is_wrong)
		}
		:: else -> break
		od;
		store_release(cpu, HEAD, ring_head)
	:: else
	fi;
	tail = 0
}

inline enter_kernel()
{
	lock();
	is_parked = false;
	update_wake(THREAD);
	drain_ring(THREAD)
}

inline note_account()
{
	if
	:: !load(THREAD, ACCOUNT_BITS) ->
		store(THREAD, ACCOUNT_BITS, 1);
#ifndef WITHOUT_ACCOUNT_BARRIER
		full_barrier(THREAD);
#endif
		update_wake(THREAD)
	:: else
	fi
}

inline sync()
{
	enter_kernel();
	unlock(THREAD)
}

inline cache_return()
{
	if
	:: freed - load(THREAD, HEAD) >= RING_ENTRIES -> sync()
	:: else
	fi;
	store(THREAD, RING + freed % RING_ENTRIES, freed + 1);
#ifdef WITHOUT_RELEASE_OF_TAIL
	store(THREAD, TAIL, freed + 1);
#else
	store_release(THREAD, TAIL, freed + 1);
#endif
#ifndef WITHOUT_THREAD_BARRIER
	full_barrier(THREAD);
#endif
	if
#ifndef WITHOUT_LOOK_AT_WAKE
	:: load(THREAD, WAKE) -> sync()
#endif
	:: else
	fi;
	freed++
}

proctype thread()
{
	byte received, freed, tail;
	bool wake;

	do
	:: received < BUFFERS -> enter_kernel(); note_account(); unlock(THREAD); received++
	:: freed < received -> cache_return()
	:: break
	od
}

inline ask_for_rings()
{
	full_barrier(KERNEL);
	if
	:: load(KERNEL, ACCOUNT_BITS) ->
		lock();
		update_wake(KERNEL);
#ifndef WITHOUT_WAITER_BARRIER
		full_barrier(KERNEL);
#endif
		drain_ring(KERNEL);
		unlock(KERNEL)
	:: else
	fi
}

inline park()
{
	lock();
	drain_ring(KERNEL);
	is_parked = true;
	update_wake(KERNEL);
#ifndef WITHOUT_PARKING_BARRIER
	full_barrier(KERNEL);
#endif
	drain_ring(KERNEL);
	unlock(KERNEL)
}

/* clients_lock keeps the rounds apart. The first waiter may be served before a second comes. */
proctype kernel()
{
	byte steps, tail;
	bool wake;

	do
	:: steps < 3 ->
		steps++;
		if
		:: park()
		:: !load(KERNEL, STARVED_BITS) -> store(KERNEL, STARVED_BITS, 1); ask_for_rings()
		:: load(KERNEL, STARVED_BITS) -> store(KERNEL, STARVED_BITS, 0)
		fi
	:: break
	od
}

init {
	atomic {
		run store_buffer(THREAD);
		run store_buffer(KERNEL);
		run thread();
		run kernel()
	}

	timeout;
	d_step {
		wake_up_is_lost = (is_parked || memory[STARVED_BITS]) && ring_head != memory[TAIL];
		assert(!wake_up_is_lost)
	}
}
