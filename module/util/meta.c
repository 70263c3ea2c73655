// SPDX-License-Identifier: GPL-2.0-only
/* Counted memory for bookkeeping. */

#include "util/meta.h"

#include "os/room.h"

void *poolmem_meta_alloc(struct poolmem_meta *meta, size_t size)
{
	void *memory = poolmem_room_alloc(size, __GFP_ZERO);

	if (memory)
		atomic64_add(kmalloc_size_roundup(size), &meta->bytes);
	return memory;
}

void *poolmem_meta_alloc_nofail(struct poolmem_meta *meta, size_t size)
{
	atomic64_add(kmalloc_size_roundup(size), &meta->bytes);
	/* With __GFP_HIGH, reclaim does not wait for a trim that needs the caller's locks. */
	return kzalloc(size, GFP_KERNEL | __GFP_HIGH | __GFP_NOFAIL);
}

void poolmem_meta_free(struct poolmem_meta *meta, void *memory, size_t size)
{
	atomic64_sub(kmalloc_size_roundup(size), &meta->bytes);
	kvfree(memory);
}
