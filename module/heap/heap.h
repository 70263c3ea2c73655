/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HEAP_HEAP_H
#define POOLMEM_HEAP_HEAP_H

#include "heap/arena.h"
#include "heap/region.h"
#include "util/meta.h"

/* Tells the heap's user what happens to the range. All run under an arena's or the space's lock. */
struct poolmem_heap_observer {
	/* Region @index is about to be used for the first time. Regions come in order. */
	int (*add_region)(struct poolmem_heap_observer *observer, unsigned int index);
	/* @tag is what the caller of poolmem_arena_take() passed. */
	void (*pages_taken)(struct poolmem_heap_observer *observer, struct poolmem_range range,
			    u32 tag);
	void (*pages_freed)(struct poolmem_heap_observer *observer, struct poolmem_range range);
	/* For a slab's slots. It is optional, and may be set at any time. */
	void (*slot_taken)(struct poolmem_heap_observer *observer, const struct poolmem_span *span,
			   unsigned int slot);
};

/* Hands out slots in a range of offsets. It never touches the memory behind them. */
struct poolmem_heap {
	struct poolmem_heap_observer *observer;
	struct poolmem_meta *meta;
	size_t record_size;		/* what the user keeps for each slot; see poolmem_span */
	bool is_classic;		/* Netty's size classes and placement */
	bool is_packed;			/* the range has little to spare; see run.c */

	struct poolmem_classes classes;
	struct poolmem_space space;
	struct poolmem_arenas arenas;
	atomic64_t chunks_created;
};

/* The caller has set the first five fields. Destroy it even if this fails. */
int __must_check poolmem_heap_init(struct poolmem_heap *heap, u64 range, unsigned int arenas);
void poolmem_heap_destroy(struct poolmem_heap *heap);

/* The range in which a packed heap has room for @bytes in buffers of any one size. */
u64 poolmem_heap_packed_range(u64 bytes, bool is_classic);

#endif
