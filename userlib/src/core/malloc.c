// SPDX-License-Identifier: MIT
/* The rest of malloc's family, for libraries that take an allocator. */

#include <sys/param.h>

#include "hooks.h"
#include "references.h"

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
	if (size <= usable && size >= usable / 2 &&
	    (!pool->hooks || pool->hooks->resize(pool, buffer, size)))
		return buffer;

	moved = poolmem_alloc(pool, size);
	if (!moved)
		return size <= usable ? buffer : NULL;
	memcpy(moved, buffer, MIN(size, usable));
	poolmem_free(pool, buffer);
	return moved;
}
