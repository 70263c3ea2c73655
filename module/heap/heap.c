// SPDX-License-Identifier: GPL-2.0-only
/* Setting up and destroying a heap. */

#include "heap/heap.h"

int poolmem_heap_init(struct poolmem_heap *heap, u64 range, unsigned int arenas)
{
	poolmem_classes_init(&heap->classes, heap->is_classic, heap->is_packed);
	return poolmem_space_init(heap, range) ?: poolmem_arenas_init(heap, arenas);
}

u64 poolmem_heap_packed_range(u64 bytes, bool is_classic)
{
	const u64 most_huge_buffers = bytes / POOLMEM_CHUNK_SIZE;

	/* Netty's slabs are single pages, and some leave a twentieth unused. */
	if (is_classic)
		return bytes + bytes / 16;
	/* Huge sizes are not rounded, so each buffer may leave most of its last page unused. */
	return bytes + (bytes > 2 * POOLMEM_CHUNK_SIZE ? most_huge_buffers * POOLMEM_PAGE_SIZE : 0);
}

void poolmem_heap_destroy(struct poolmem_heap *heap)
{
	poolmem_arenas_destroy(heap);
	poolmem_space_destroy(&heap->space);
}
