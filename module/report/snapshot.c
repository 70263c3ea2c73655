// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copying out who holds what, with no lock held for long. It takes one step for
 * each record, and leaves all analysis to user space.
 */

#include "report/snapshot.h"

#include "ipc/loans.h"
#include "ref/hold.h"
#include "report/loans.h"
#include "report/record.h"

/* After this many buffers, a region is unlocked for a moment. */
#define BUFFERS_PER_STEP	POOLMEM_MAX_SLOTS

struct snapshot {
	struct poolmem_channels *channels;
	u32 types;
	struct poolmem_vector *out;
	struct poolmem_vector references;	/* they must come last in @out */
	u32 holder;				/* the key of the one being visited */
};

static bool wants(const struct snapshot *snapshot, unsigned int type)
{
	return snapshot->types & BIT(type);
}

static void add_reference(struct snapshot *snapshot, u32 kind, u64 from, u64 to)
{
	struct poolmem_reference_record *record =
		poolmem_record_add(&snapshot->references, POOLMEM_RECORD_REFERENCE,
				   sizeof(*record));

	if (record) {
		record->kind = kind;
		record->from = from;
		record->to = to;
	}
}

static void add_cached(const u64 *offsets, unsigned int count, u32 size, void *context)
{
	struct snapshot *snapshot = context;

	while (count--)
		add_reference(snapshot, POOLMEM_REFERENCE_CACHED, snapshot->holder,
			      READ_ONCE(offsets[count]));
}

static void add_queued(const struct poolmem_buffer *buffer, void *context)
{
	struct snapshot *snapshot = context;

	add_reference(snapshot, POOLMEM_REFERENCE_HELD, snapshot->holder,
		      poolmem_buffer_offset(buffer));
}

static void add_holder(struct snapshot *snapshot, struct poolmem_holder *holder)
{
	const struct poolmem_holder_ops *ops = holder->ops;
	struct poolmem_holder_record *record = NULL;

	if (wants(snapshot, POOLMEM_RECORD_HOLDER))
		record = poolmem_record_add(snapshot->out, POOLMEM_RECORD_HOLDER, sizeof(*record));

	mutex_lock(&holder->lock);
	if (record) {
		record->key = holder->key;
		record->kind = ops->kind;
		record->id = holder->id;
		record->held_bytes = holder->bytes;
		if (ops->uncounted_bytes)
			record->held_bytes += ops->uncounted_bytes(holder);
		ops->describe(holder, &record->owner);
	}
	if (wants(snapshot, POOLMEM_RECORD_REFERENCE)) {
		snapshot->holder = holder->key;
		if (ops->visit_cached)
			ops->visit_cached(holder, add_cached, snapshot);
		if (ops->visit_queued)
			ops->visit_queued(holder, add_queued, snapshot);
	}
	mutex_unlock(&holder->lock);
	if (record)
		record->held_bytes = poolmem_report_lanes_in_holder(snapshot->channels, holder,
								    record->held_bytes);
}

static void add_loan(const struct poolmem_lane *lane, const struct poolmem_seat *seat,
		     const struct poolmem_buffer *buffer, enum poolmem_loan loan, void *snapshot)
{
	const bool is_free = loan == POOLMEM_LOAN_RETURNED || loan == POOLMEM_LOAN_ORPHANED;
	const u64 offset = poolmem_buffer_offset(buffer);
	const struct poolmem_holder *holder = NULL;

	if (seat)
		holder = loan == POOLMEM_LOAN_TAKEN ? seat->receiver.client : &seat->queue->holder;
	else
		add_reference(snapshot, is_free ? POOLMEM_REFERENCE_CACHED : POOLMEM_REFERENCE_LENT,
			      lane->sender.client->key, offset);
	if (loan == POOLMEM_LOAN_HISTORY)
		holder = &lane->channel->holder;
	if (holder)
		add_reference(snapshot, POOLMEM_REFERENCE_HELD, holder->key, offset);
}

static void add_loans(struct snapshot *snapshot, struct poolmem_lane *lane)
{
	const struct poolmem_seat *seat;

	poolmem_loans_visit(lane, NULL, add_loan, snapshot);
	poolmem_for_each_seat(lane, seat)
		poolmem_loans_visit(lane, seat, add_loan, snapshot);
}

static void add_holders(struct snapshot *snapshot, struct poolmem_holders *holders)
{
	struct poolmem_lane *lane;
	struct poolmem_holder *holder;
	unsigned long key;

	mutex_lock(&holders->lock);
	xa_for_each(&holders->all, key, holder) {
		add_holder(snapshot, holder);
		cond_resched();
	}
	if (wants(snapshot, POOLMEM_RECORD_REFERENCE))
		poolmem_for_each_lane(snapshot->channels, key, lane)
			add_loans(snapshot, lane);
	mutex_unlock(&holders->lock);
}

static void add_references(struct snapshot *snapshot, const struct poolmem_buffer *buffer)
{
	const u64 offset = poolmem_buffer_offset(buffer);
	const struct poolmem_link *link;
	const struct rb_node *node;

	if (buffer->first_hold.holder)
		add_reference(snapshot, POOLMEM_REFERENCE_HELD, buffer->first_hold.holder, offset);
	for (node = rb_first(&buffer->extra_holds); node; node = rb_next(node))
		add_reference(snapshot, POOLMEM_REFERENCE_HELD,
			      poolmem_extra_hold_of(node)->hold.holder, offset);
	for (link = buffer->links; link; link = link->next) {
		add_reference(snapshot, POOLMEM_REFERENCE_LINKED, offset,
			      poolmem_buffer_offset(link->child));
		cond_resched();
	}
}

static void add_buffer(struct snapshot *snapshot, const struct poolmem_buffer *buffer)
{
	struct poolmem_buffer_record *record = NULL;

	if (wants(snapshot, POOLMEM_RECORD_BUFFER))
		record = poolmem_record_add(snapshot->out, POOLMEM_RECORD_BUFFER, sizeof(*record));
	if (record) {
		record->offset = poolmem_buffer_offset(buffer);
		record->bytes = poolmem_buffer_size(buffer);
	}
	if (wants(snapshot, POOLMEM_RECORD_REFERENCE))
		add_references(snapshot, buffer);
}

/* Adds the buffers that start in the page at @page, and returns their number. */
static unsigned int add_page(struct snapshot *snapshot, const struct poolmem_region *region,
			     u64 page)
{
	const struct poolmem_span *span = poolmem_span_at(region, page);
	unsigned int slot, count = 0;

	if (!span)
		return 0;

	for_each_set_bit(slot, span->taken, span->slots) {
		const struct poolmem_buffer *buffer = poolmem_buffer_in(span, slot);

		if (poolmem_buffer_offset(buffer) - page < POOLMEM_PAGE_SIZE) {
			add_buffer(snapshot, buffer);
			count++;
		}
	}
	return count;
}

/* Returns the offset of the page to go on from. */
static u64 add_some_pages(struct snapshot *snapshot, struct poolmem_space *space, u64 page)
{
	const struct poolmem_region *region = poolmem_space_find(space, page);
	const u64 end = poolmem_region_start(region) + POOLMEM_CHUNK_SIZE;
	unsigned int count = 0;

	poolmem_region_lock(space, region);
	while (page < end && count < BUFFERS_PER_STEP) {
		count += add_page(snapshot, region, page);
		page = region->chunk ? page + POOLMEM_PAGE_SIZE : end;
	}
	poolmem_region_unlock(space, region);
	return page;
}

/* Growing a vector can take long, so make room for a usual step before the region is locked. */
static bool make_room(struct snapshot *snapshot)
{
	const size_t room = 4UL * BUFFERS_PER_STEP * sizeof(struct poolmem_reference_record);

	return poolmem_vector_reserve(snapshot->out, room) &&
	       poolmem_vector_reserve(&snapshot->references, room);
}

int poolmem_snapshot_take(struct poolmem_channels *channels, u32 types,
			  struct poolmem_vector *out)
{
	struct poolmem_refs *refs = channels->refs;
	struct snapshot snapshot = { .channels = channels, .types = types, .out = out };
	struct poolmem_space *space = &refs->heap->space;
	u64 page = 0;

	if (wants(&snapshot, POOLMEM_RECORD_HOLDER) || wants(&snapshot, POOLMEM_RECORD_REFERENCE))
		add_holders(&snapshot, &refs->holders);
	if (wants(&snapshot, POOLMEM_RECORD_BUFFER) || wants(&snapshot, POOLMEM_RECORD_REFERENCE)) {
		while (page < poolmem_space_extent(space) && make_room(&snapshot)) {
			page = add_some_pages(&snapshot, space, page);
			cond_resched();
		}
	}

	poolmem_vector_append(out, &snapshot.references);
	poolmem_vector_free(&snapshot.references);
	return out->err;
}
