// SPDX-License-Identifier: MIT
/* The records of held buffers. */

#include <stdlib.h>

#include "../core/states.h"
#include "poison.h"
#include "tracker.h"

#define GOLDEN_RATIO	UINT64_C(0x9e3779b97f4a7c15)

static uint32_t *filter_of(struct pm_tracker *tracker, const void *buffer)
{
	return &tracker->filter[(uintptr_t)buffer * GOLDEN_RATIO >> (64 - PM_FILTER_BITS)];
}

static bool may_be_tracked(const struct poolmem *pool, const void *buffer)
{
	return poolmem_contains(pool, buffer) && load_relaxed(filter_of(pool->tracker, buffer));
}

/* At random, because a fixed interval could match the period of the program's own loop. */
static bool is_sampled(const struct pm_tracker *tracker)
{
	static __thread uint64_t state;

	if (!tracker->sample_one_in)
		return false;
	state = (state ?: pm_now_ns() * GOLDEN_RATIO) * UINT64_C(6364136223846793005) + 1;
	return (uint32_t)(state >> 32) <= UINT32_MAX / tracker->sample_one_in;
}

/* The functions from here to drop() need the lock. */

static struct pm_held *find(const struct pm_tracker *tracker, const void *buffer)
{
	const struct pm_range first_byte = { (char *)buffer, 1 };
	struct pm_held *held = pm_ranges_find(&tracker->held, first_byte);

	return held && held->buffer.start == buffer ? held : NULL;
}

static bool add_reference(struct pm_tracker *tracker, const void *buffer, size_t length)
{
	struct pm_held *held = find(tracker, buffer);

	if (!held)
		return false;
	held->references++;
	if (tracker->poisons && length > held->size) {
		pm_poison_widen(held->buffer, held->size, length);
		held->size = length;
	}
	return true;
}

/* Takes over @held. Without memory for it, the buffer just goes unchecked. */
static void track(struct pm_tracker *tracker, struct pm_range buffer, struct pm_held *held)
{
	uint32_t *filter = filter_of(tracker, buffer.start);

	if (add_reference(tracker, buffer.start, 0)) {
		free(held);
	} else if (!held || !pm_ranges_add(&tracker->held, &held->buffer)) {
		pm_unpoison_freed(&tracker->freed);
		free(held);
	} else {
		held->references = 1;
		tracker->held_count++;
		store_relaxed(filter, *filter + 1);
		if (tracker->poisons)
			pm_poison_begin(&tracker->freed, buffer, held->size);
	}
}

static void untrack(struct pm_tracker *tracker, struct pm_held *held, bool is_still_readable)
{
	uint32_t *filter = filter_of(tracker, held->buffer.start);

	pm_ranges_remove(&tracker->held, &held->buffer);
	tracker->held_count--;
	store_relaxed(filter, *filter - 1);
	if (tracker->poisons)
		pm_poison_end(&tracker->freed, held->buffer, is_still_readable);
}

/* Whoever holds the parent may go on reading its child. */
static bool is_linked(const struct poolmem *pool, const struct pm_held *held)
{
	struct poolmem_ioc_buffer request = {
		.flags = POOLMEM_BUFFER_LINKED, .offset = pm_offset(pool, held->buffer.start),
	};
	const int saved_errno = errno;
	const bool linked = !pm_is_exclusive(pm_states_get(pool, request.offset)) &&
			    !pm_ioctl(pool->fd, QUERY, &request);

	errno = saved_errno;
	return linked;
}

/* Returns the record if that was the last reference. */
static struct pm_held *drop(const struct poolmem *pool, const void *buffer)
{
	struct pm_tracker *tracker = pool->tracker;
	struct pm_held *held = find(tracker, buffer);

	if (!held || --held->references)
		return NULL;
	untrack(tracker, held, tracker->poisons && is_linked(pool, held));
	return held;
}

void pm_tracker_begin(struct poolmem *pool, void *start, size_t size, const char *verb,
		      const void *caller)
{
	const bool sampled = is_sampled(pool->tracker);
	const int saved_errno = errno;
	struct pm_range buffer;
	struct pm_held *held;

	if (!sampled && !pool->tracker->poisons)
		return;

	buffer = (struct pm_range){ start, poolmem_usable_size(pool, start) };
	held = buffer.size ? malloc(sizeof(*held)) : NULL;

	pm_lock_enter();
	if (held)
		*held = (struct pm_held){
			.buffer = buffer, .size = size ?: buffer.size, .since_ns = pm_now_ns(),
			.trace = sampled ? pm_trace_here(verb, caller) : NULL,
		};
	track(pool->tracker, buffer, held);
	pm_lock_leave();
	errno = saved_errno;
}

static bool try_add_reference(const struct poolmem *pool, const void *buffer, size_t length)
{
	bool added;

	if (!may_be_tracked(pool, buffer))
		return false;
	pm_lock_enter();
	added = add_reference(pool->tracker, buffer, length);
	pm_lock_leave();
	return added;
}

static bool tracks_all(const struct pm_tracker *tracker)
{
	return tracker->poisons || tracker->sample_one_in == 1;
}

void pm_tracker_gain(struct poolmem *pool, void *buffer, size_t length, unsigned int state,
		     const char *verb, const void *caller)
{
	/* Do not sample a buffer that is already held: its earlier references were not counted. */
	if (!try_add_reference(pool, buffer, length) &&
	    (state == PM_NOT_HELD || tracks_all(pool->tracker)))
		pm_tracker_begin(pool, buffer, 0, verb, caller);
}

struct pm_held *pm_tracker_lose(struct poolmem *pool, void *buffer)
{
	struct pm_held *lost;

	if (!may_be_tracked(pool, buffer))
		return NULL;
	pm_lock_enter();
	lost = drop(pool, buffer);
	pm_lock_leave();
	return lost;
}

void pm_tracker_regain(struct poolmem *pool, void *buffer, struct pm_held *lost)
{
	if (!lost) {
		pm_tracker_gain(pool, buffer, 0, PM_UNKNOWN, "kept", NULL);
		return;
	}
	pm_lock_enter();
	track(pool->tracker, lost->buffer, lost);
	pm_lock_leave();
}

static void untrack_all(const struct poolmem *pool, bool is_closing)
{
	const struct pm_range all = { pool->base, pool->length };
	struct pm_held *held;

	pm_lock_enter();
	while ((held = pm_ranges_find(&pool->tracker->held, all))) {
		untrack(pool->tracker, held,
			 is_closing || (pool->tracker->poisons && is_linked(pool, held)));
		free(held);
	}
	pm_lock_leave();
}

void pm_tracker_lose_all(const struct poolmem *pool)
{
	untrack_all(pool, false);
}

/* Poison outlasts a mapping, and would hit whatever is mapped at the same address next. */
void pm_tracker_clear(const struct poolmem *pool)
{
	untrack_all(pool, true);
	pm_lock_enter();
	pm_unpoison_freed(&pool->tracker->freed);
	pm_lock_leave();
}

/* Under a sanitizer a buffer always moves, as in its own realloc(), to catch stale pointers. */
bool pm_tracker_resize(struct poolmem *pool, void *buffer, size_t size)
{
	struct pm_held *held;

	if (pool->tracker->poisons)
		return false;
	if (may_be_tracked(pool, buffer)) {
		pm_lock_enter();
		held = find(pool->tracker, buffer);
		if (held)
			held->size = size;
		pm_lock_leave();
	}
	return true;
}

size_t pm_tracker_usable_size(const struct poolmem *pool, const void *buffer)
{
	const struct pm_held *held;
	size_t size;

	if (!pool->tracker->poisons || !may_be_tracked(pool, buffer))
		return 0;
	pm_lock_enter();
	held = find(pool->tracker, buffer);
	size = held ? held->size : 0;
	pm_lock_leave();
	return size;
}

/* Another client's buffer has an unknown size, so it may overlap any of the freed ranges. */
void pm_tracker_expose(const struct poolmem *pool, void *address)
{
	struct pm_tracker *tracker = pool->tracker;

	if (!tracker->poisons)
		return;
	pm_lock_enter();
	if (!tracker->is_private &&
	    !(address && pm_ranges_find(&tracker->held, (struct pm_range){ address, 1 })))
		pm_unpoison_freed(&tracker->freed);
	pm_lock_leave();
}

static void mark_inherited(const void *node, VISIT visit __attribute__((unused)),
			   int depth __attribute__((unused)))
{
	(*(struct pm_held *const *)node)->is_inherited = true;
}

void pm_tracker_mark_inherited(const struct poolmem *pool)
{
	twalk(pool->tracker->held, mark_inherited);
}
