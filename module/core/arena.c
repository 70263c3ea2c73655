// SPDX-License-Identifier: GPL-2.0-only
/* A pool's arenas, and the choice between them. */

#include "pool.h"

static struct poolmem_arena *add_arena(struct poolmem_pool *pool)
{
	struct poolmem_arena *arena = poolmem_meta_alloc(pool, sizeof(*arena));
	struct poolmem_arenas *arenas = &pool->arenas;
	unsigned int i;

	if (!arena)
		return NULL;

	mutex_init(&arena->lock);
	arena->pool = pool;
	arena->index = arenas->made ? arenas->made - 1 : POOLMEM_ARENA_HUGE;
	for (i = 0; i < ARRAY_SIZE(arena->lists); i++)
		INIT_LIST_HEAD(&arena->lists[i].chunks);
	for (i = 0; i < ARRAY_SIZE(arena->bins); i++)
		INIT_LIST_HEAD(&arena->bins[i].spans);

	arenas->all[arenas->made] = arena;
	/* Pairs with the acquire in poolmem_arenas_get(). */
	smp_store_release(&arenas->made, arenas->made + 1);
	return arena;
}

int poolmem_arenas_init(struct poolmem_pool *pool, unsigned int limit)
{
	mutex_init(&pool->arenas.lock);
	pool->arenas.limit = limit;
	return add_arena(pool) ? 0 : -ENOMEM;
}

void poolmem_arenas_release_empty(struct poolmem_pool *pool)
{
	struct poolmem_arena *arena;
	unsigned int i;

	poolmem_for_each_arena(pool, i, arena) {
		mutex_lock(&arena->lock);
		poolmem_span_release_empty(arena);
		poolmem_chunk_release_empty(arena);
		mutex_unlock(&arena->lock);
		cond_resched();
	}
}

void poolmem_arenas_destroy(struct poolmem_pool *pool)
{
	struct poolmem_arena *arena;
	unsigned int i;

	poolmem_arenas_release_empty(pool);
	poolmem_for_each_arena(pool, i, arena) {
		WARN_ON_ONCE(arena->allocated_bytes);
		mutex_destroy(&arena->lock);
		kvfree(arena);
	}
}

struct poolmem_arena *poolmem_arena_bind(struct poolmem_pool *pool)
{
	struct poolmem_arenas *arenas = &pool->arenas;
	struct poolmem_arena *best = NULL;
	unsigned int i;

	mutex_lock(&arenas->lock);
	for (i = 1; i < arenas->made; i++)
		if (!best || atomic_read(&arenas->all[i]->threads) < atomic_read(&best->threads))
			best = arenas->all[i];
	if (!best || (atomic_read(&best->threads) && arenas->made <= arenas->limit))
		best = add_arena(pool);
	if (best)
		atomic_inc(&best->threads);
	mutex_unlock(&arenas->lock);
	return best;
}

void poolmem_arena_unbind(struct poolmem_arena *arena)
{
	atomic_dec(&arena->threads);
}

static struct poolmem_buffer *take_from(struct poolmem_pass *pass, struct poolmem_arena *arena,
					const struct poolmem_shape *shape, u32 taker)
{
	poolmem_pass_enter(pass, arena);
	return poolmem_span_take(arena, shape, taker);
}

struct poolmem_buffer *poolmem_arena_take(struct poolmem_pass *pass, struct poolmem_arena *home,
					  const struct poolmem_shape *shape, u32 taker)
{
	struct poolmem_buffer *buffer;
	struct poolmem_arena *arena;
	unsigned int i;

	if (shape->class == POOLMEM_HUGE_CLASS)
		return take_from(pass, pass->pool->arenas.all[0], shape, taker);

	buffer = take_from(pass, home, shape, taker);
	if (likely(buffer != ERR_PTR(-ERANGE)))
		return buffer;

	/* No region is free, but another arena's chunks may have room. */
	poolmem_for_each_arena(pass->pool, i, arena)
		if (i && arena != home && buffer == ERR_PTR(-ERANGE))
			buffer = take_from(pass, arena, shape, taker);
	return buffer;
}
