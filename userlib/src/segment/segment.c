// SPDX-License-Identifier: MIT
/* Creating, slicing and freeing segments. */

#include <stdlib.h>

#include "../core/references.h"
#include "segment.h"

/*
 * A segment's state is the LIVE bit, plus SLICER for each thread that is slicing it right now.
 * The segment keeps its reference to the memory until the state is 0.
 */
#define LIVE	1U
#define SLICER	2U

static const struct poolmem_segment_options default_options;

static void set_limits(struct poolmem_segment *segment, size_t size)
{
	for (size_t i = 0, width = 1; width <= sizeof(uint64_t); i++, width *= 2) {
		const size_t limit = size >= width ? size - width + 1 : 0;

		store_relaxed(&segment->get_limits[i], limit);
		store_relaxed(&segment->put_limits[i],
			      segment->flags & POOLMEM_READ_ONLY ? 0 : limit);
	}
}

static void begin(struct poolmem_segment *segment, struct poolmem_memory *memory, void *data,
		  size_t size, uint32_t flags)
{
	*segment = (struct poolmem_segment){
		.data = data, .size = size, .owner = memory->owner, .memory = memory,
		.flags = flags, .state = LIVE,
	};
	set_limits(segment, size);
}

static bool are_valid(const struct poolmem_segment_options *options)
{
	return !(options->flags & ~POOLMEM_READ_ONLY) && !options->reserved &&
	       pm_is_zero(options->spare, sizeof(options->spare));
}

static int create(struct poolmem_segment *segment, struct poolmem *pool, void *start, size_t size,
		  const struct poolmem_segment_options *options)
{
	struct poolmem_memory *memory;

	options = options ?: &default_options;
	if (!are_valid(options))
		return pm_fail(EINVAL);
	memory = malloc(sizeof(*memory));
	if (!memory)
		return -1;

	*memory = (struct poolmem_memory){
		.segments = 1, .pool = pool ? pm_handle_get(pool) : NULL,
		.start = start, .size = size, .owner = options->owner, .cleanup = options->cleanup,
	};
	begin(segment, memory, start, size,
	      pool && !pool->is_writable ? POOLMEM_READ_ONLY : options->flags);
	return 0;
}

int poolmem_segment_alloc(struct poolmem_segment *segment, struct poolmem *pool, size_t size,
			  const struct poolmem_segment_options *options)
{
	void *buffer = poolmem_alloc(pool, size);

	if (!buffer)
		return -1;
	if (!create(segment, pool, buffer, size, options))
		return 0;
	poolmem_free(pool, buffer);
	return -1;
}

int poolmem_segment_adopt(struct poolmem_segment *segment, struct poolmem *pool, void *buffer,
			  size_t size, const struct poolmem_segment_options *options)
{
	const size_t usable = pm_held_size(pool, buffer);

	if (!usable)
		return -1;
	return size <= usable ? create(segment, pool, buffer, size, options) : pm_fail(ERANGE);
}

int poolmem_segment_wrap(struct poolmem_segment *segment, void *memory, size_t size,
			 const struct poolmem_segment_options *options)
{
	if (!memory)
		return pm_fail(EINVAL);
	if (size > PTRDIFF_MAX || size > UINTPTR_MAX - (uintptr_t)memory)
		return pm_fail(EOVERFLOW);
	return create(segment, NULL, memory, size, options);
}

/* Keeps errno. The callback may free the structs of the segments. */
static void release(struct poolmem_memory *memory)
{
	const int saved_errno = errno;

	if (__atomic_sub_fetch(&memory->segments, 1, __ATOMIC_ACQ_REL))
		return;
	if (memory->cleanup)
		memory->cleanup(memory->start, memory->size, memory->owner);
	if (memory->pool) {
		/* After poolmem_close(), which has freed the buffer, this just fails. */
		poolmem_free(memory->pool, memory->start);
		pm_handle_put(memory->pool);
	}
	free(memory);
	errno = saved_errno;
}

/* Returns a new reference to the memory, or NULL if a free came first. */
static struct poolmem_memory *share(struct poolmem_segment *segment)
{
	struct poolmem_memory *memory = segment->memory;
	uint32_t state = load_relaxed(&segment->state);

	do {
		if (!(state & LIVE))
			return NULL;
	} while (!__atomic_compare_exchange_n(&segment->state, &state, state + SLICER, true,
					      __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));

	__atomic_add_fetch(&memory->segments, 1, __ATOMIC_RELAXED);
	/* If the segment was freed meanwhile, the last slicer drops the segment's reference. */
	if (!__atomic_sub_fetch(&segment->state, SLICER, __ATOMIC_ACQ_REL))
		__atomic_sub_fetch(&memory->segments, 1, __ATOMIC_RELEASE);
	return memory;
}

int poolmem_segment_slice(struct poolmem_segment *slice, struct poolmem_segment *parent,
			  size_t offset, size_t size, uint32_t flags)
{
	struct poolmem_memory *memory;

	if ((flags & ~POOLMEM_READ_ONLY) || slice == parent)
		return pm_fail(EINVAL);
	if (pm_segment_check(parent, offset, size, false))
		return -1;
	memory = share(parent);
	if (!memory)
		return pm_fail(ESTALE);
	begin(slice, memory, parent->data + offset, size, parent->flags | flags);
	return 0;
}

/* The data pointer is left alone, so a racing access can only reach the old bytes. */
int poolmem_segment_free(struct poolmem_segment *segment)
{
	struct poolmem_memory *memory = segment->memory;
	uint32_t state;

	set_limits(segment, 0);
	state = __atomic_fetch_and(&segment->state, ~LIVE, __ATOMIC_ACQ_REL);
	if (state == LIVE)
		release(memory);
	return state & LIVE ? 0 : pm_fail(ESTALE);
}

int poolmem_segment_is_freed(const struct poolmem_segment *segment)
{
	return !(load_relaxed(&segment->state) & LIVE);
}

int poolmem_segment_is_writable(const struct poolmem_segment *segment)
{
	return !poolmem_segment_error_(segment, 0, 0, true);
}

size_t poolmem_segment_size(const struct poolmem_segment *segment)
{
	return poolmem_segment_is_freed(segment) ? 0 : segment->size;
}

void *poolmem_segment_data(const struct poolmem_segment *segment)
{
	return poolmem_segment_is_freed(segment) ? NULL : segment->data;
}

void *poolmem_segment_owner(const struct poolmem_segment *segment)
{
	return poolmem_segment_is_freed(segment) ? NULL : segment->owner;
}
