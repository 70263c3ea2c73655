/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HEAP_ARENA_H
#define POOLMEM_HEAP_ARENA_H

#include "heap/chunk.h"
#include "heap/span.h"

struct poolmem_heap;

/* One size class in one arena. */
struct poolmem_arena_bin {
	struct list_head spans;		/* those with free slots */
	struct list_head lent;		/* likewise, but kept for other arenas' threads */
	u64 span_count;
	u64 allocations;
	u64 frees;
};

struct poolmem_arena {
	struct mutex lock;		/* all below, and the chunks, spans and records */
	struct poolmem_heap *heap;
	unsigned int index;
	atomic_t threads;
	unsigned int lender;		/* where it last found room; a hint, with no lock */
	unsigned int chunks;		/* may be read with no lock */
	u64 allocated_bytes;
	struct poolmem_chunk_list lists[POOLMEM_LISTS];
	struct poolmem_free_index free_index;
	struct poolmem_arena_bin bins[POOLMEM_MAX_CLASS + 1];
};

/* Arenas are made in order, on first use, and live as long as the heap. */
struct poolmem_arenas {
	struct mutex lock;		/* binding */
	struct mutex growth_lock;	/* so that threads that run out at once add one chunk */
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

#define poolmem_for_each_arena(heap, i, arena) \
	for ((i) = 0; ((arena) = poolmem_arenas_get(&(heap)->arenas, i)); (i)++)

int __must_check poolmem_arenas_init(struct poolmem_heap *heap, unsigned int limit);
void poolmem_arenas_destroy(struct poolmem_heap *heap);
void poolmem_arenas_release_empty(struct poolmem_heap *heap);

/* Returns the least used arena, or NULL if there is no memory for it. */
struct poolmem_arena *poolmem_arena_bind(struct poolmem_heap *heap);
void poolmem_arena_unbind(struct poolmem_arena *arena);

/*
 * Keeping an arena locked from one buffer to the next makes a series cheap.
 * *@locked is the arena that the caller has locked, or NULL. This makes it @arena.
 */
static inline void poolmem_arena_relock(struct poolmem_arena **locked, struct poolmem_arena *arena)
{
	if (*locked == arena)
		return;
	if (*locked)
		mutex_unlock(&(*locked)->lock);
	*locked = arena;
	if (arena)
		mutex_lock(&arena->lock);
}

/*
 * As poolmem_span_take(): from @home, else from any arena, and only then from more of
 * the range. It leaves the span's arena in *@locked.
 */
struct poolmem_span *poolmem_arena_take(struct poolmem_arena **locked, struct poolmem_arena *home,
					const struct poolmem_shape *shape, u32 tag,
					unsigned int *slot);

#endif
