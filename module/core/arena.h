/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_ARENA_H
#define POOLMEM_ARENA_H

#include "chunk.h"
#include "span.h"

/* One class in one arena. */
struct poolmem_bin {
	struct list_head spans;		/* those with free slots */
	u64 span_count;
	u64 allocations;
	u64 frees;
};

struct poolmem_arena {
	struct mutex lock;		/* all below, and the chunks, spans and buffers */
	struct poolmem_pool *pool;
	unsigned int index;
	atomic_t threads;
	u64 allocated_bytes;
	struct poolmem_chunk_list lists[POOLMEM_LISTS];
	struct poolmem_hole_index holes;
	struct poolmem_bin bins[POOLMEM_MAX_CLASS + 1];
};

/* Arenas are made in order, on first use, and live as long as the pool. */
struct poolmem_arenas {
	struct mutex lock;		/* binding */
	unsigned int limit;
	unsigned int made;
	struct poolmem_arena *all[POOLMEM_MAX_ARENAS + 1];	/* the first is for huge buffers */
};

static inline struct poolmem_arena *poolmem_arenas_get(const struct poolmem_arenas *arenas,
						       unsigned int i)
{
	/* Pairs with the release in add_arena(). */
	return i < smp_load_acquire(&arenas->made) ? arenas->all[i] : NULL;
}

#define poolmem_for_each_arena(pool, i, arena) \
	for ((i) = 0; ((arena) = poolmem_arenas_get(&(pool)->arenas, i)); (i)++)

int __must_check poolmem_arenas_init(struct poolmem_pool *pool, unsigned int limit);
void poolmem_arenas_destroy(struct poolmem_pool *pool);
void poolmem_arenas_release_empty(struct poolmem_pool *pool);

/* Returns the least used arena, or NULL if there is no memory for it. */
struct poolmem_arena *poolmem_arena_bind(struct poolmem_pool *pool);
void poolmem_arena_unbind(struct poolmem_arena *arena);

/* From @home if it can. The buffer's arena is left locked by @pass. */
struct poolmem_buffer *poolmem_arena_take(struct poolmem_pass *pass, struct poolmem_arena *home,
					  const struct poolmem_shape *shape, u32 taker);

#endif
