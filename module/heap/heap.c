// SPDX-License-Identifier: GPL-2.0-only
/* Setting up and destroying a heap. */

#include "heap/heap.h"

int poolmem_heap_init(struct poolmem_heap *heap, u64 range, unsigned int arenas)
{
	poolmem_classes_init(&heap->classes, heap->is_classic);
	return poolmem_space_init(heap, range) ?: poolmem_arenas_init(heap, arenas);
}

void poolmem_heap_destroy(struct poolmem_heap *heap)
{
	poolmem_arenas_destroy(heap);
	poolmem_space_destroy(&heap->space);
}
