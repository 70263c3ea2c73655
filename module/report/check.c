// SPDX-License-Identifier: GPL-2.0-only
/* The consistency checker. It works each fact out afresh, and changes nothing. */

#include "report/check.h"

#include "pool/client.h"
#include "ref/hold.h"
#include "report/loans.h"

struct audit {
	struct poolmem_pool *pool;
	const char *fault;
	u64 bytes;		/* of all buffers */
	u64 held_back_bytes;
	u64 refs;
	u64 holds;		/* as the buffers have them */
	u64 parents;
	u64 links;
	u64 listed_holds;	/* as the holders have them */
	u64 queued;		/* or pinned by a lane */
	struct xarray *charges;	/* by account id, if they are wanted */
};

#define expect(audit, rule) note(audit, rule, #rule)

static void note(struct audit *audit, bool holds, const char *rule)
{
	if (!holds && !audit->fault)
		audit->fault = rule;
}

static void add_charge(struct audit *audit, const struct poolmem_account *account, u64 bytes)
{
	u64 *sum = audit->charges ? xa_load(audit->charges, account->id) : NULL;

	if (sum)
		*sum += bytes;
	else
		expect(audit, !audit->charges);
}

/* Below a taken node the tree is not kept, and every page must be in use. */
static void check_tree(struct audit *audit, const struct poolmem_buddy *buddy)
{
	const u8 *tree = buddy->tree;
	unsigned int node, up;

	expect(audit, buddy->free_pages + bitmap_weight(buddy->used, POOLMEM_CHUNK_PAGES) ==
		      POOLMEM_CHUNK_PAGES);
	for (node = 1; node < POOLMEM_CHUNK_PAGES; node++) {
		const u8 depth = ilog2(node), left = tree[2 * node], right = tree[2 * node + 1];

		if (left == depth + 1 && right == depth + 1)
			expect(audit, tree[node] == depth || tree[node] > POOLMEM_BUDDY_DEPTH);
		else
			expect(audit, tree[node] == min(left, right));
	}
	for (; node < 2 * POOLMEM_CHUNK_PAGES; node++) {
		for (up = node; up && tree[up] <= POOLMEM_BUDDY_DEPTH; up /= 2)
			;
		expect(audit, !!up == test_bit(node - POOLMEM_CHUNK_PAGES, buddy->used));
	}
}

static void check_holes(struct audit *audit, const struct poolmem_chunk *chunk)
{
	u16 counts[POOLMEM_FITS] = {};
	unsigned int first, end;

	for_each_clear_bitrange(first, end, chunk->buddy.used, POOLMEM_CHUNK_PAGES) {
		const unsigned int fit = poolmem_free_index_fit(end - first);

		expect(audit, test_bit(fit, chunk->region->arena->free_index.filled));
		counts[fit]++;
	}
	expect(audit, !memcmp(counts, chunk->free_runs.counts, sizeof(counts)));
}

static void check_buffer(struct audit *audit, const struct poolmem_buffer *buffer)
{
	unsigned int holds = !!buffer->first_hold.holder;
	const struct poolmem_link *link;
	const struct rb_node *node;

	for (node = rb_first(&buffer->extra_holds); node; node = rb_next(node)) {
		const struct poolmem_extra_hold *extra = poolmem_extra_hold_of(node);

		expect(audit, extra->buffer == buffer);
		expect(audit, extra->hold.holder != buffer->first_hold.holder);
		holds++;
	}
	for (link = buffer->links; link; link = link->next) {
		audit->links++;
		cond_resched();
	}
	expect(audit, buffer->refs >= holds + buffer->parents + buffer->is_held_back);
	expect(audit, buffer->refs || !buffer->links);

	audit->holds += holds;
	audit->parents += buffer->parents;
	audit->refs += buffer->refs;
}

static void add_buffer_charge(struct audit *audit, const struct poolmem_buffer *buffer)
{
	expect(audit, !buffer->account == (buffer->refs == buffer->is_held_back));
	if (buffer->account)
		add_charge(audit, buffer->account, poolmem_buffer_size(buffer));
	else
		audit->held_back_bytes += poolmem_buffer_size(buffer);
}

static void check_span(struct audit *audit, const struct poolmem_span *span, u64 offset)
{
	unsigned int slot;

	expect(audit, span->offset == offset);
	expect(audit, span->used == bitmap_weight(span->taken, span->slots));
	for (slot = 0; slot < span->slots; slot++) {
		const struct poolmem_buffer *buffer = poolmem_buffer_in(span, slot);

		expect(audit, !!buffer->refs == test_bit(slot, span->taken));
		check_buffer(audit, buffer);
		if (buffer->refs) {
			expect(audit, buffer->span == span);
			audit->bytes += span->size;
			add_buffer_charge(audit, buffer);
		}
	}
}

static void check_chunk(struct audit *audit, const struct poolmem_region *region)
{
	const struct poolmem_chunk *chunk = region->chunk;
	unsigned int page, end = chunk->carried_pages;

	expect(audit, chunk->region == region);
	check_holes(audit, chunk);
	check_tree(audit, &chunk->buddy);
	for (page = 0; page < POOLMEM_CHUNK_PAGES; page++) {
		const struct poolmem_span *span = chunk->spans[page];

		if (span && page >= end) {
			expect(audit, span->chunk == chunk && span->arena == region->arena);
			check_span(audit, span, poolmem_region_start(region) +
						(u64)page * POOLMEM_PAGE_SIZE);
			end = page + span->pages;
			cond_resched();
		}
		expect(audit, (page < end) == test_bit(page, chunk->buddy.used));
	}
}

static void check_regions(struct audit *audit)
{
	const struct poolmem_units *units = &audit->pool->trimmer.units;
	struct poolmem_space *space = &audit->pool->heap.space;
	unsigned int i;

	for (i = 0; i < poolmem_space_made(space); i++) {
		const struct poolmem_region *region = space->regions[i];

		poolmem_region_lock(space, region);
		expect(audit, !!region->chunk + !!region->huge == !!region->arena);
		expect(audit, test_bit(i, space->taken) ==
			      (region->arena || region == space->isolated));
		expect(audit, test_bit(i, units->dirty) == !!units->regions[i]->dirty);
		if (region->chunk)
			check_chunk(audit, region);
		else if (poolmem_span_at(region, poolmem_region_start(region)))
			check_span(audit, region->huge, poolmem_region_start(region));
		poolmem_region_unlock(space, region);
		cond_resched();
	}
}

static void check_arena(struct audit *audit, struct poolmem_arena *arena)
{
	const struct poolmem_chunk *chunk;
	const struct poolmem_span *span;
	unsigned int i, count, chunks = 0;

	mutex_lock(&arena->lock);
	for (i = 0; i < POOLMEM_LISTS; i++) {
		count = 0;
		list_for_each_entry(chunk, &arena->lists[i].chunks, node) {
			expect(audit, chunk->list == i && chunk->region->arena == arena);
			count++;
		}
		expect(audit, count == arena->lists[i].count);
		chunks += count;
	}
	expect(audit, chunks == arena->chunks);
	for (i = 0; i <= POOLMEM_MAX_CLASS; i++) {
		list_for_each_entry(span, &arena->bins[i].spans, node) {
			expect(audit, span->class == i && span->used < span->slots);
			expect(audit, span->used ||
			       list_is_last(&span->node, &arena->bins[i].spans));
			expect(audit, !span->is_lent);
			cond_resched();
		}
		list_for_each_entry(span, &arena->bins[i].lent, node)
			expect(audit, span->class == i && span->used < span->slots &&
			       span->is_lent);
	}
	mutex_unlock(&arena->lock);
}

static void count_queued(const struct poolmem_buffer *buffer, void *context)
{
	struct audit *audit = context;

	audit->queued++;
}

static void check_holder(struct audit *audit, struct poolmem_holder *holder)
{
	u64 holds = 0, references = 0, bytes = 0;
	struct poolmem_batch batch = { .refs = &audit->pool->refs };
	struct poolmem_hold *hold;

	mutex_lock(&holder->lock);
	list_for_each_entry(hold, &holder->holds, node) {
		const struct poolmem_buffer *buffer = poolmem_hold_buffer(hold);
		const u64 offset = poolmem_buffer_offset(buffer);

		expect(audit, hold == poolmem_hold_find(&batch, holder, offset));
		expect(audit, hold->count > 0);
		holds++;
		references += hold->count;
		bytes += poolmem_buffer_size(buffer);
		poolmem_batch_step(&batch);
	}
	poolmem_batch_end(&batch);
	expect(audit, holds == holder->buffers);
	expect(audit, references == holder->references);
	if (holder->ops->visit_queued)
		holder->ops->visit_queued(holder, count_queued, audit);
	if (holds || !holder->ops->visit_queued)
		expect(audit, bytes == holder->bytes);

	audit->listed_holds += holds;
	mutex_unlock(&holder->lock);
}

static void add_reservations(struct audit *audit)
{
	struct poolmem_client *client;
	unsigned long id;

	xa_for_each(&audit->pool->clients.all, id, client) {
		mutex_lock(&client->holder.lock);
		if (client->account)
			add_charge(audit, client->account, client->reserved_bytes);
		mutex_unlock(&client->holder.lock);
		cond_resched();
	}
}

/* These locks keep the pool's own workers from changing anything meanwhile. */
static void lock_pool(struct poolmem_pool *pool)
{
	mutex_lock(&pool->reaper.scan_lock);
	mutex_lock(&pool->trimmer.lock);
	mutex_lock(&pool->refs.holders.lock);
}

static void unlock_pool(struct poolmem_pool *pool)
{
	mutex_unlock(&pool->refs.holders.lock);
	mutex_unlock(&pool->trimmer.lock);
	mutex_unlock(&pool->reaper.scan_lock);
}

static void walk(struct audit *audit)
{
	struct poolmem_holder *holder;
	struct poolmem_arena *arena;
	unsigned long id;
	unsigned int i;

	check_regions(audit);
	poolmem_for_each_arena(&audit->pool->heap, i, arena)
		check_arena(audit, arena);
	xa_for_each(&audit->pool->refs.holders.all, id, holder)
		check_holder(audit, holder);
}

const char *poolmem_check_structure(struct poolmem_pool *pool)
{
	struct audit audit = { .pool = pool };

	lock_pool(pool);
	walk(&audit);
	unlock_pool(pool);
	return audit.fault;
}

static bool add_sum(struct xarray *charges, unsigned long id)
{
	u64 *sum = kzalloc(sizeof(*sum), GFP_KERNEL_ACCOUNT);

	if (sum && !xa_insert(charges, id, sum, GFP_KERNEL_ACCOUNT))
		return true;
	kfree(sum);
	return false;
}

static void charge_parent(struct audit *audit, const struct poolmem_account *account)
{
	if (account->parent)
		add_charge(audit, account->parent, max(account->charged, account->guarantee));
}

static void check_account(struct audit *audit, const struct poolmem_account *account)
{
	const u64 *sum = xa_load(audit->charges, account->id);

	expect(audit, sum && *sum == account->charged);
	expect(audit, account->charged <= account->limit);
	expect(audit, account->clients || account->charged || !account->parent);
}

static void visit_accounts(struct audit *audit,
			   void (*visit)(struct audit *, const struct poolmem_account *))
{
	struct poolmem_budget *budget = &audit->pool->budget;
	const struct poolmem_account *account;
	unsigned long id;

	spin_lock(&budget->lock);
	visit(audit, &budget->root);
	xa_for_each(&budget->accounts, id, account) {
		visit(audit, account);
		cond_resched_lock(&budget->lock);
	}
	spin_unlock(&budget->lock);
}

const char *poolmem_check_balance(struct poolmem_pool *pool)
{
	struct xarray charges;
	struct audit audit = { .pool = pool, .charges = &charges };
	unsigned long id;
	void *entry;
	bool has_memory;

	xa_init_flags(&charges, XA_FLAGS_ACCOUNT);
	lock_pool(pool);
	has_memory = add_sum(&charges, pool->budget.root.id);
	xa_for_each(&pool->budget.accounts, id, entry)
		has_memory = has_memory && add_sum(&charges, id);
	expect(&audit, has_memory);

	walk(&audit);
	add_reservations(&audit);
	audit.queued += poolmem_report_count_pins(&pool->channels);
	visit_accounts(&audit, charge_parent);
	visit_accounts(&audit, check_account);
	expect(&audit, audit.holds == audit.listed_holds);
	expect(&audit, audit.links == audit.parents);
	expect(&audit, audit.links == (u64)atomic64_read(&pool->refs.links.count));
	expect(&audit, audit.refs == audit.holds + audit.links + audit.queued);
	expect(&audit, audit.bytes == (u64)atomic64_read(&pool->refs.allocated_bytes));
	expect(&audit, audit.held_back_bytes == (u64)atomic64_read(&pool->refs.held_back_bytes));
	unlock_pool(pool);

	xa_for_each(&charges, id, entry)
		kfree(entry);
	xa_destroy(&charges);
	return audit.fault;
}
