// SPDX-License-Identifier: MIT
/* The rest of malloc's family, for libraries that take an allocator. */

#include <sys/param.h>

#include "hooks.h"
#include "references.h"
#include "states.h"

/* The most that a size class adds to a size. A huge buffer gets as much when it has to move. */
#define SLACK(size)	((size) / 8)

void *poolmem_calloc(struct poolmem *pool, size_t count, size_t size)
{
	const struct poolmem_alloc_options options = { .flags = POOLMEM_ZERO };
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes))
		return pm_fail_null(ENOMEM);
	return poolmem_alloc_with(pool, bytes, &options);
}

void *poolmem_aligned_alloc(struct poolmem *pool, size_t alignment, size_t size)
{
	const struct poolmem_alloc_options options = { .alignment = alignment };

	if (!alignment || alignment > POOLMEM_MAX_ALIGNMENT)
		return pm_fail_null(EINVAL);
	return poolmem_alloc_with(pool, size, &options);
}

static bool ask_to_resize(struct poolmem *pool, uintptr_t offset, size_t size)
{
	struct poolmem_ioc_resize request = { .offset = offset, .bytes = size };

	if (pm_ioctl(pool->fd, RESIZE, &request))
		return false;
	pm_states_set_class(pool, offset, pm_class_of(pool, request.usable));
	return true;
}

/* Only a buffer with pages of its own, and no other reference, can change its size. Keeps errno. */
static bool resize(struct poolmem *pool, void *buffer, size_t usable, size_t size,
		   const void *caller)
{
	const uintptr_t offset = pm_offset(pool, buffer);
	const int saved_errno = errno;
	bool is_done;

	if ((usable % POOLMEM_PAGE_SIZE && usable <= POOLMEM_CHUNK_SIZE) ||
	    pm_states_get(pool, offset) > PM_HELD_ONCE)
		return false;

	if (pool->hooks)
		pool->hooks->drop(pool, buffer, false);
	is_done = ask_to_resize(pool, offset, size);
	if (pool->hooks) {
		pool->hooks->gain(pool, buffer, 0, PM_NOT_HELD, "allocated", caller);
		pool->hooks->resize(pool, buffer, is_done ? size : MIN(size, usable));
	}
	errno = saved_errno;
	return is_done;
}

static bool keep_in_place(struct poolmem *pool, void *buffer, size_t usable, size_t size,
			  const void *caller)
{
	/* In place it would keep a page or its whole slot, and a copy this short is cheap. */
	if (size < MIN(usable, POOLMEM_PAGE_SIZE) / 2)
		return false;
	if (pool->hooks && !pool->hooks->resize(pool, buffer, MIN(size, usable)))
		return false;
	if (size > usable)
		return resize(pool, buffer, usable, size, caller);

	if (usable - size >= MAX(SLACK(usable), POOLMEM_PAGE_SIZE))
		resize(pool, buffer, usable, size, caller);
	return true;
}

/* Growth takes linear time only if each move adds a share of the size. Huge has no class for it. */
static void *alloc_to_grow(struct poolmem *pool, size_t size)
{
	void *buffer = NULL;

	if (size > POOLMEM_CHUNK_SIZE && size <= pool->length)
		buffer = poolmem_alloc(pool, size + SLACK(size));
	return buffer ?: poolmem_alloc(pool, size);
}

void *poolmem_realloc(struct poolmem *pool, void *buffer, size_t size)
{
	size_t usable;
	void *moved;

	if (!buffer)
		return poolmem_alloc(pool, size);
	if (!size) {
		poolmem_free(pool, buffer);
		return NULL;
	}
	usable = pm_held_size(pool, buffer);
	if (!usable)
		return NULL;
	if (keep_in_place(pool, buffer, usable, size, PM_CALLER))
		return buffer;

	moved = size > usable ? alloc_to_grow(pool, size) : poolmem_alloc(pool, size);
	if (!moved)
		return size <= usable ? buffer : NULL;
	memcpy(moved, buffer, MIN(size, usable));
	poolmem_free(pool, buffer);
	return moved;
}
