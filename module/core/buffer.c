// SPDX-License-Identifier: GPL-2.0-only
/* Finding a buffer, and freeing it with its last reference. */

#include "idle.h"
#include "link.h"
#include "pool.h"
#include "waiters.h"

void poolmem_pass_switch(struct poolmem_pass *pass, struct poolmem_arena *arena)
{
	if (pass->arena)
		mutex_unlock(&pass->arena->lock);
	pass->arena = arena;
	if (arena)
		mutex_lock(&arena->lock);
}

static void pay_credit(struct poolmem_pass *pass)
{
	if (!pass->credit)
		return;

	atomic64_sub(pass->credit, &pass->pool->allocated_bytes);
	pass->must_announce |= poolmem_budget_credit_quietly(pass->pool, pass->account,
							     pass->credit);
	pass->credit = 0;
}

void poolmem_pass_end(struct poolmem_pass *pass)
{
	if (pass->dead_links)
		poolmem_link_release_dead(pass);
	poolmem_pass_leave(pass);
	if (pass->credit) {
		pay_credit(pass);
		poolmem_idle_arm(pass->pool);
	}
	if (pass->must_announce)
		poolmem_waiters_announce(pass->pool);
	pass->must_announce = false;
}

struct poolmem_buffer *poolmem_buffer_find(struct poolmem_pass *pass, u64 offset)
{
	const struct poolmem_region *region = poolmem_space_find(&pass->pool->space, offset);
	struct poolmem_arena *arena = region ? READ_ONCE(region->arena) : NULL;

	if (!arena)
		return NULL;

	/* If the region has changed hands meanwhile, nothing in it was held throughout. */
	poolmem_pass_enter(pass, arena);
	if (READ_ONCE(region->arena) != arena)
		return NULL;
	return poolmem_span_find_buffer(region, offset);
}

void poolmem_buffer_put(struct poolmem_pass *pass, struct poolmem_buffer *buffer)
{
	const u64 size = poolmem_buffer_size(buffer);

	poolmem_pass_enter(pass, buffer->span->arena);
	if (--buffer->refs)
		return;

	trace_poolmem_free(pass->pool->id, poolmem_buffer_offset(buffer), size);
	if (buffer->links)
		poolmem_link_bury(pass, buffer);
	if (pass->account != buffer->account) {
		pay_credit(pass);
		pass->account = buffer->account;
	}
	pass->credit += size;
	pass->freed_bytes += size;
	pass->freed_buffers++;
	poolmem_span_give(buffer);
}
