// SPDX-License-Identifier: MIT

#include <stdlib.h>

#include "environment.h"
#include "inspect.h"
#include "leaks.h"
#include "poison.h"
#include "quarantine.h"
#include "states.h"

#define REDZONE		32
#define DIRECT_IO_BLOCK	4096
#define GOLDEN_RATIO	UINT64_C(0x9e3779b97f4a7c15)

int pm_inspect_open(struct poolmem *pool, uint64_t pool_id, bool is_private)
{
	const enum pm_poison poison = pm_is_under_asan() || pm_is_under_memcheck() ?
					      pm_environment_poison() : PM_POISON_OFF;
	const bool poisons = poison != PM_POISON_OFF;
	const unsigned int sample_one_in = pm_environment_leaks();
	struct pm_inspector *inspector;

	if (!poisons && !sample_one_in)
		return 0;
	inspector = calloc(1, sizeof(*inspector));
	if (!inspector)
		return -1;

	inspector->pool_id = pool_id;
	inspector->sample_one_in = sample_one_in;
	inspector->poisons = poisons;
	inspector->pads = poison == PM_POISON_ON;
	inspector->is_private = is_private;
	if (poisons && is_private)
		inspector->quarantine = pm_quarantine_create();
	if (sample_one_in)
		pm_leaks_report_at_exit();
	pool->inspector = inspector;
	return 0;
}

/* A multiple of the block is promised that alignment, so it must stay one. */
size_t pm_inspect_pad(const struct poolmem *pool, size_t size)
{
	if (!pool->inspector->pads || !size || size > pool->length)
		return size;
	return size + (size % DIRECT_IO_BLOCK ? REDZONE : DIRECT_IO_BLOCK);
}

static uint32_t *filter_of(struct pm_inspector *inspector, const void *buffer)
{
	return &inspector->filter[(uintptr_t)buffer * GOLDEN_RATIO >> (64 - PM_FILTER_BITS)];
}

static bool may_be_followed(const struct poolmem *pool, const void *buffer)
{
	return poolmem_contains(pool, buffer) && load_relaxed(filter_of(pool->inspector, buffer));
}

/* At random, since every 128th could fall in step with the program. */
static bool is_sampled(const struct pm_inspector *inspector)
{
	static __thread uint64_t state __attribute__((tls_model("initial-exec")));

	if (!inspector->sample_one_in)
		return false;
	state = (state ?: pm_now_ns() * GOLDEN_RATIO) * UINT64_C(6364136223846793005) + 1;
	return (uint32_t)(state >> 32) <= UINT32_MAX / inspector->sample_one_in;
}

/* The functions from here to drop() need the lock. */

static struct pm_held *find(const struct pm_inspector *inspector, const void *buffer)
{
	const struct pm_range first_byte = { (char *)buffer, 1 };
	struct pm_held *held = pm_ranges_find(&inspector->held, first_byte);

	return held && held->buffer.start == buffer ? held : NULL;
}

static bool add_reference(struct pm_inspector *inspector, const void *buffer, size_t length)
{
	struct pm_held *held = find(inspector, buffer);

	if (!held)
		return false;
	held->references++;
	if (inspector->poisons && length > held->size) {
		pm_poison_widen(held->buffer, held->size, length);
		held->size = length;
	}
	return true;
}

/* Takes over @held. Without memory for it, the buffer just goes unchecked. */
static void follow(struct pm_inspector *inspector, struct pm_range buffer, struct pm_held *held)
{
	uint32_t *filter = filter_of(inspector, buffer.start);

	if (add_reference(inspector, buffer.start, 0)) {
		free(held);
	} else if (!held || !pm_ranges_add(&inspector->held, &held->buffer)) {
		pm_poison_pardon(&inspector->graves);
		free(held);
	} else {
		held->references = 1;
		inspector->held_count++;
		store_relaxed(filter, *filter + 1);
		if (inspector->poisons)
			pm_poison_begin(&inspector->graves, buffer, held->size);
	}
}

static void unfollow(struct pm_inspector *inspector, struct pm_held *held, bool is_still_readable)
{
	uint32_t *filter = filter_of(inspector, held->buffer.start);

	pm_ranges_remove(&inspector->held, &held->buffer);
	inspector->held_count--;
	store_relaxed(filter, *filter - 1);
	if (inspector->poisons)
		pm_poison_end(&inspector->graves, held->buffer, is_still_readable);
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
	struct pm_inspector *inspector = pool->inspector;
	struct pm_held *held = find(inspector, buffer);

	if (!held || --held->references)
		return NULL;
	unfollow(inspector, held, inspector->poisons && is_linked(pool, held));
	return held;
}

/* @size 0: all of the buffer. */
static void begin(struct poolmem *pool, void *start, size_t size, const char *verb,
		  const void *caller)
{
	const bool sampled = is_sampled(pool->inspector);
	const int saved_errno = errno;
	struct pm_range buffer;
	struct pm_held *held;

	if (!sampled && !pool->inspector->poisons)
		return;

	buffer = (struct pm_range){ start, poolmem_usable_size(pool, start) };
	held = buffer.size ? malloc(sizeof(*held)) : NULL;

	pm_lock_enter();
	if (held)
		*held = (struct pm_held){
			.buffer = buffer, .size = size ?: buffer.size, .since_ns = pm_now_ns(),
			.trace = sampled ? pm_trace_here(verb, caller) : NULL,
		};
	follow(pool->inspector, buffer, held);
	pm_lock_leave();
	errno = saved_errno;
}

void pm_inspect_allocated(struct poolmem *pool, void *buffer, size_t size, const void *caller)
{
	begin(pool, buffer, size, "allocated", caller);
}

static bool try_add_reference(const struct poolmem *pool, const void *buffer, size_t length)
{
	bool added;

	if (!may_be_followed(pool, buffer))
		return false;
	pm_lock_enter();
	added = add_reference(pool->inspector, buffer, length);
	pm_lock_leave();
	return added;
}

static bool follows_all(const struct pm_inspector *inspector)
{
	return inspector->poisons || inspector->sample_one_in == 1;
}

void pm_inspect_gained(struct poolmem *pool, void *buffer, size_t length, unsigned int state,
		       const char *verb, const void *caller)
{
	/* A buffer that was passed over gets no second chance: its count would be wrong. */
	if (!try_add_reference(pool, buffer, length) &&
	    (state == PM_NOT_HELD || follows_all(pool->inspector)))
		begin(pool, buffer, 0, verb, caller);
}

struct pm_held *pm_inspect_lose(struct poolmem *pool, void *buffer)
{
	struct pm_held *lost;

	if (!may_be_followed(pool, buffer))
		return NULL;
	pm_lock_enter();
	lost = drop(pool, buffer);
	pm_lock_leave();
	return lost;
}

void pm_inspect_regain(struct poolmem *pool, void *buffer, struct pm_held *lost)
{
	if (!lost) {
		pm_inspect_gained(pool, buffer, 0, PM_UNKNOWN, "kept", NULL);
		return;
	}
	pm_lock_enter();
	follow(pool->inspector, lost->buffer, lost);
	pm_lock_leave();
}

bool pm_inspect_free(struct poolmem *pool, void *buffer)
{
	struct pm_held *lost = pm_inspect_lose(pool, buffer);
	const bool quarantined = lost && pm_quarantine_add(pool, lost->buffer);

	free(lost);
	return quarantined;
}

static void unfollow_all(const struct poolmem *pool, bool is_closing)
{
	const struct pm_range all = { pool->base, pool->length };
	struct pm_held *held;

	pm_lock_enter();
	while ((held = pm_ranges_find(&pool->inspector->held, all))) {
		unfollow(pool->inspector, held,
			 is_closing || (pool->inspector->poisons && is_linked(pool, held)));
		free(held);
	}
	pm_lock_leave();
}

void pm_inspect_free_all(struct poolmem *pool)
{
	pm_quarantine_flush(pool);
	unfollow_all(pool, false);
}

/* Poison would outlast the mapping, and fall on whatever is mapped there next. */
void pm_inspect_close(struct poolmem *pool)
{
	struct pm_inspector *inspector = pool->inspector;

	pm_quarantine_end(pool);
	unfollow_all(pool, true);
	pm_lock_enter();
	pm_poison_pardon(&inspector->graves);
	pool->inspector = NULL;
	pm_lock_leave();
	free(inspector);
}

/* As in the sanitizers' own realloc(), moving always shows up a stale pointer. */
bool pm_inspect_resize(struct poolmem *pool, void *buffer, size_t size)
{
	struct pm_held *held;

	if (pool->inspector->poisons)
		return false;
	if (may_be_followed(pool, buffer)) {
		pm_lock_enter();
		held = find(pool->inspector, buffer);
		if (held)
			held->size = size;
		pm_lock_leave();
	}
	return true;
}

size_t pm_inspect_usable_size(const struct poolmem *pool, const void *buffer)
{
	const struct pm_held *held;
	size_t size;

	if (!pool->inspector->poisons || !may_be_followed(pool, buffer))
		return 0;
	pm_lock_enter();
	held = find(pool->inspector, buffer);
	size = held ? held->size : 0;
	pm_lock_leave();
	return size;
}

/* Another client's buffer may lie over any number of graves, and its size is unknown. */
void pm_inspect_look(const struct poolmem *pool, void *address)
{
	struct pm_inspector *inspector = pool->inspector;

	if (!inspector->poisons)
		return;
	pm_lock_enter();
	if (!inspector->is_private &&
	    !(address && pm_ranges_find(&inspector->held, (struct pm_range){ address, 1 })))
		pm_poison_pardon(&inspector->graves);
	pm_lock_leave();
}

void pm_inspect_share(const struct poolmem *pool)
{
	pm_lock_enter();
	pm_inspect_before_fork(pool);
	pm_lock_leave();
}

void pm_inspect_before_fork(const struct poolmem *pool)
{
	pool->inspector->is_private = false;
	pm_quarantine_end_locked(pool);
}

static void mark_inherited(const void *node, VISIT visit __attribute__((unused)),
			   int depth __attribute__((unused)))
{
	(*(struct pm_held *const *)node)->is_inherited = true;
}

void pm_inspect_in_child(const struct poolmem *pool)
{
	twalk(pool->inspector->held, mark_inherited);
}
