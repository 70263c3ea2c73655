/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One thread pops and pushes on one stack while the kernel takes it back: first
 * for the idle timer, which may leave some of it, and then for a waiter. The
 * thread may be stopped at any step, and must then withhold one buffer at most.
 *
 * The thread follows userlib/src/core/stacks.h and fast.c. The kernel follows
 * module/tcache/recall.c, tcache.c, stack.c and bin.c, under their names.
 */

#define BUFFERS		2
#define CALLS		3

#define BUSY		0
#define STOP		1
#define TOP		2
#define BOTTOM		3
#define LIMIT		4
#define ENTRIES		5
#define WORDS		(ENTRIES + BUFFERS)
#define PENDING_STORES	4

#include "memory.pml"

#define CLOSED		100

#define BUSY_PUSH	2
#define BUSY_POP	3

#define RECALL_NONE	0
#define RECALL_SURPLUS	1
#define RECALL_ALL	2

/* The kernel's books. */
byte capacity = BUFFERS, freed, recall;
bool is_held[BUFFERS] = true, is_starved;

/* What the program has been given, and has not freed. */
bool is_used[BUFFERS];

hidden byte slot, height, spare, entry;
hidden byte has_two_owners, wake_up_is_lost, buffer_is_lost, withholds_more;

#define is_cached(buffer)	(is_held[buffer] && !is_used[buffer])
#define min(a, b)		((a) < (b) -> (a) : (b))

/* Both a pop and a drain must find a buffer that nobody else has taken. */
inline claim(buffer)
{
	has_two_owners = !is_cached(buffer);
	assert(!has_two_owners)
}

inline take_entry(position)
{
	entry = load(THREAD, ENTRIES + position);
	claim(entry);
	is_used[entry] = true
}

inline move_top(position)
{
#ifdef WITHOUT_RELEASE_OF_TOP
	store(THREAD, TOP, position)
#else
	store_release(THREAD, TOP, position)
#endif
}

inline free_below(cpu, end)
{
	for (slot : freed + 1 .. end) {
		entry = load(cpu, ENTRIES + slot - 1);
		claim(entry);
		is_held[entry] = false;
		freed = slot
	}
}

inline open_stack(cpu)
{
#ifdef WITHOUT_RELEASE_OF_BOUNDS
	store(cpu, BOTTOM, 0);
	store(cpu, LIMIT, capacity)
#else
	store_release(cpu, BOTTOM, 0);
	store_release(cpu, LIMIT, capacity)
#endif
}

/* Drops the oldest entries, and moves the rest down. */
inline shrink(cpu, room)
{
	d_step {
		empty(pending[cpu]) || cpu == THREAD && len(pending[cpu]) < PENDING_STORES - 1;
		height = min(load(cpu, TOP), capacity);
		spare = height - min(height, room);
		free_below(cpu, spare);
		freed = 0;
		for (slot : spare + 1 .. height) {
			entry = load(cpu, ENTRIES + slot - 1);
			store(cpu, ENTRIES + slot - 1 - spare, entry)
		}
		store(cpu, TOP, height - spare);
		capacity = min(capacity, room)
	}
}

/* The thread may yet store the top, so the entries are freed where they lie. */
inline drain_around(action)
{
	d_step {
		height = min(load(KERNEL, TOP), capacity);
#ifndef WITHOUT_SPARING_THE_TOP
		height = height - (height > 0 && action == BUSY_POP);
#endif
#ifndef WITHOUT_DRAIN_AROUND
		free_below(KERNEL, height);
#endif
		withholds_more = is_cached(0) + is_cached(1) > 1;
		assert(!withholds_more)
	}
}

inline answer(cpu)
{
	shrink(cpu, (recall == RECALL_ALL -> 0 : 1));
	recall = RECALL_NONE;
	open_stack(cpu);
	store(cpu, STOP, 0)
}

/* A miss needs no look at stop: its command answers a recall just as CACHE_SYNC does. */
inline enter_kernel()
{
	lock();
	if
	:: recall -> answer(THREAD)
	:: else
	fi
}

/* A stack grows when its thread misses, unless someone is waiting. */
inline note_miss()
{
	if
	:: is_starved -> shrink(THREAD, 0)
	:: else -> capacity = min(capacity + 1, BUFFERS)
	fi;
	open_stack(THREAD)
}

inline leave_stacks()
{
#ifdef WITHOUT_RELEASE_OF_BUSY
	store(THREAD, BUSY, 0)
#else
	store_release(THREAD, BUSY, 0)
#endif
}

inline look_at_stop()
{
#ifdef WITHOUT_LOOK_AT_STOP
	skip
#else
	if
	:: load(THREAD, STOP) -> enter_kernel(); unlock(THREAD)
	:: else
	fi
#endif
}

inline pop()
{
	store(THREAD, BUSY, BUSY_POP);
	bound = load(THREAD, BOTTOM);
	top = load(THREAD, TOP);
	if
	:: top > bound ->
		d_step { take_entry(top - 1) }
		move_top(top - 1);
		leave_stacks();
		look_at_stop()
	:: else ->
		leave_stacks();
		enter_kernel();
		note_miss();
		refill();
		unlock(THREAD)
	fi
}

/* Serves one buffer: from the stack if it has opened again, or else from the arena. */
inline refill()
{
	d_step {
		nfull(pending[THREAD]);
		height = min(load(THREAD, TOP), capacity);
		if
		:: height ->
			take_entry(height - 1);
			store(THREAD, TOP, height - 1)
		:: else ->
			for (slot : 0 .. BUFFERS - 1) {
				if
				:: !is_held[slot] && !is_starved ->
					is_held[slot] = true;
					is_used[slot] = true
				:: else
				fi
			}
		fi
	}
}

inline overflow(buffer)
{
	top = min(load(THREAD, TOP), capacity);
	is_used[buffer] = false;
	if
	:: top < capacity -> store(THREAD, ENTRIES + top, buffer); store(THREAD, TOP, top + 1)
	:: else -> is_held[buffer] = false
	fi
}

inline push(buffer)
{
	store(THREAD, BUSY, BUSY_PUSH);
	bound = load(THREAD, LIMIT);
	top = load(THREAD, TOP);
	if
	:: top < bound ->
		atomic { store(THREAD, ENTRIES + top, buffer); is_used[buffer] = false }
		move_top(top + 1);
		leave_stacks();
		look_at_stop()
	:: else ->
		leave_stacks();
		enter_kernel();
		note_miss();
		overflow(buffer);
		unlock(THREAD)
	fi
}

proctype thread()
{
	byte calls, bound, top;
	bit buffer;

	do
	:: calls < CALLS ->
		if
		:: pop()
		:: is_used[0] || is_used[1] ->
			buffer = (is_used[0] -> 0 : 1);
			push(buffer)
		fi;
		d_step { calls++; bound = 0; top = 0; buffer = 0 }
	:: break
	od
}

inline run_round(wanted)
{
	lock();
	awaits_barrier = capacity > 0;
	if
	:: awaits_barrier ->
		recall = wanted;
		store(KERNEL, BOTTOM, CLOSED);
		store(KERNEL, LIMIT, 0);
		store(KERNEL, STOP, 1)
	:: else
	fi;
	unlock(KERNEL);

	if
	:: awaits_barrier ->
#ifndef WITHOUT_BARRIER
		/* The interrupt: at some point in the thread's run, its buffer is emptied. */
		full_barrier(THREAD);
#endif
		lock();
		busy = load(KERNEL, BUSY);
		if
		:: recall && !busy -> answer(KERNEL)
		:: recall == RECALL_ALL && busy -> drain_around(busy)
		:: else
		fi;
		busy = 0;
		unlock(KERNEL)
	:: else
	fi
}

/* The holders' lock keeps the rounds apart. */
proctype kernel()
{
	bool awaits_barrier;
	byte busy;

	if
	:: run_round(RECALL_SURPLUS)
	:: skip
	fi;
	if
	:: is_starved = true; run_round(RECALL_ALL)
	:: skip
	fi
}

init {
	atomic {
		memory[LIMIT] = BUFFERS;
		memory[ENTRIES + 1] = 1;
		if
		:: memory[TOP] = 2
		:: memory[TOP] = 1; is_used[1] = true
		fi;
		run store_buffer(THREAD);
		run store_buffer(KERNEL);
		run thread();
		run kernel()
	}

	timeout;
	d_step {
		wake_up_is_lost = is_starved && (is_cached(0) || is_cached(1));
		assert(!wake_up_is_lost);
		buffer_is_lost = memory[TOP] != is_cached(0) + is_cached(1);
		assert(!buffer_is_lost)
	}
}
