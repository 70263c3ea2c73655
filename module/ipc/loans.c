// SPDX-License-Identifier: GPL-2.0-only
/* The buffers that are bound to a lane, and where each of them is. */

#include "ipc/loans.h"

#include "ref/hold.h"

/* A lane is full once orphans make up this share of its bytes, and at least this many. */
#define ORPHAN_SHARE		4
#define FEWEST_ORPHAN_BYTES	(4 << 20)

void poolmem_loans_read_position(struct poolmem_lane *lane)
{
	struct poolmem_seat *seat;
	u32 tail;

	lockdep_assert_held(&lane->refs->holders.lock);

	/* Both pair with the sides' releases. With the heads first, none is past the tail. */
	poolmem_for_each_seat(lane, seat)
		seat->head = smp_load_acquire(&seat->received->head);	/* as above */
	tail = smp_load_acquire(&lane->sent->tail);			/* as above */
	/* A receiver can take a message before the sender has counted it. */
	lane->tail = min(tail + poolmem_lane_has_message(lane, tail + 1), POOLMEM_LANE_LAST);
}

/* The number of the message that lent the buffer, or 0 if the sender has it. */
u32 poolmem_loans_read_lent(const struct poolmem_lane *lane, unsigned int slot)
{
	/* Pairs with the sender's release: if it has collected the buffer, we see the return. */
	const u32 number = smp_load_acquire(&lane->sent->lent[slot]);

	return number <= lane->tail ? number : 0;
}

/* The number of the message by which the receiver holds the buffer, or 0 if it does not. */
u32 poolmem_loans_read_taken(const struct poolmem_seat *seat, unsigned int slot)
{
	const u32 number = READ_ONCE(seat->received->taken[slot]);

	/* Pairs with the receiver's release: it has finished with a buffer that it has returned. */
	if (number > seat->head || smp_load_acquire(&seat->received->returned[slot]) == number)
		return 0;
	return number;
}

struct poolmem_buffer *poolmem_loans_buffer(struct poolmem_batch *batch,
					    const struct poolmem_lane *lane, unsigned int slot)
{
	poolmem_batch_step(batch);
	return poolmem_buffer_find(batch, POOLMEM_LANE_OFFSET(lane->control->slots[slot]));
}

/* Returns the entry of the index that has @offset, or the empty one where it belongs. */
static u16 *find_entry(const struct poolmem_lane *lane, u64 offset)
{
	struct poolmem_lane_control *control = lane->control;
	unsigned int at = POOLMEM_LANE_HASH(offset);
	u16 entry;

	/* Pairs with the release in bind_buffer(). */
	while ((entry = smp_load_acquire(&control->index[at])) &&
	       POOLMEM_LANE_OFFSET(control->slots[entry - 1]) != offset)
		at = (at + 1) % POOLMEM_LANE_INDEX;
	return &control->index[at];
}

bool poolmem_loans_include(const struct poolmem_lane *lane, u64 offset)
{
	return READ_ONCE(*find_entry(lane, offset));
}

/*
 * The sender has freed the buffer or passed it on, and only lanes still pin it.
 * One of them counts it: the first. Reading the others needs the holders' lock.
 */
static bool counts_as_orphan(const struct poolmem_lane *lane, const struct poolmem_buffer *buffer)
{
	const struct poolmem_lane *other, *first = NULL;
	unsigned int pins = 0;
	unsigned long id;

	if (buffer->first_hold.holder || buffer->parents)
		return false;
	if (buffer->refs == 1)
		return true;

	poolmem_for_each_lane(lane->channel->channels, id, other) {
		if (other->channel && other->sender.client == lane->sender.client &&
		    poolmem_loans_include(other, poolmem_buffer_offset(buffer))) {
			first = first ?: other;
			pins++;
		}
	}
	return first == lane && pins == buffer->refs;
}

static enum poolmem_loan find_seats_loan(const struct poolmem_seat *seat, unsigned int slot,
					 u32 lent)
{
	if (lent > seat->head)
		return POOLMEM_LOAN_QUEUED;
	return lent && poolmem_loans_read_taken(seat,
						slot) ? POOLMEM_LOAN_TAKEN : POOLMEM_LOAN_NONE;
}

static enum poolmem_loan find_senders_loan(const struct poolmem_lane *lane, unsigned int slot,
					   u32 lent, const struct poolmem_buffer *buffer)
{
	const struct poolmem_seat *seat;

	if (!lent)
		return counts_as_orphan(lane, buffer) ? POOLMEM_LOAN_ORPHANED : POOLMEM_LOAN_NONE;
	if (lane->tail - lent < lane->control->history)
		return POOLMEM_LOAN_HISTORY;
	poolmem_for_each_seat(lane, seat) {
		const enum poolmem_loan loan = find_seats_loan(seat, slot, lent);

		if (loan != POOLMEM_LOAN_NONE)
			return loan;
	}
	return POOLMEM_LOAN_RETURNED;
}

void poolmem_loans_visit(struct poolmem_lane *lane, const struct poolmem_seat *seat,
			 poolmem_loan_fn *visit, void *context)
{
	struct poolmem_batch batch = { .refs = lane->refs };
	unsigned int slot;

	if (!lane->channel || !lane->sender.client)
		return;

	mutex_lock(&lane->sender.client->lock);
	poolmem_loans_read_position(lane);
	for (slot = 0; slot < lane->bound; slot++) {
		const struct poolmem_buffer *buffer = poolmem_loans_buffer(&batch, lane, slot);
		const u32 lent = poolmem_loans_read_lent(lane, slot);
		const enum poolmem_loan loan = seat ? find_seats_loan(seat, slot, lent) :
						      find_senders_loan(lane, slot, lent, buffer);

		if (loan != POOLMEM_LOAN_NONE)
			visit(lane, seat, buffer, loan, context);
	}
	poolmem_batch_end(&batch);
	mutex_unlock(&lane->sender.client->lock);
	cond_resched();
}

static void count(const struct poolmem_lane *lane, const struct poolmem_seat *seat,
		  const struct poolmem_buffer *buffer, enum poolmem_loan loan, void *context)
{
	struct poolmem_loan_totals *totals = context;

	totals->buffers[loan]++;
	totals->bytes[loan] += poolmem_buffer_size(buffer);
}

void poolmem_loans_count(struct poolmem_lane *lane, const struct poolmem_seat *seat,
			 struct poolmem_loan_totals *totals)
{
	poolmem_loans_visit(lane, seat, count, totals);
}

/*
 * A slot is never unbound, so a sender that keeps passing bound buffers elsewhere
 * would pin ever more memory. Looking only as the lane grows keeps this linear.
 */
static bool has_many_orphans(struct poolmem_batch *batch, struct poolmem_lane *lane)
{
	const u64 most = max_t(u64, lane->bound_bytes / ORPHAN_SHARE, FEWEST_ORPHAN_BYTES);
	unsigned int slot;
	u64 bytes = 0;

	if (lane->bound_bytes < lane->next_look_bytes)
		return false;

	for (slot = 0; slot < lane->bound; slot++) {
		const struct poolmem_buffer *buffer = poolmem_loans_buffer(batch, lane, slot);

		if (buffer->first_hold.holder != lane->sender.client->key)
			bytes += poolmem_buffer_size(buffer);
	}
	if (bytes < most)
		lane->next_look_bytes = lane->bound_bytes + most;
	return bytes >= most;
}

static int bind_buffer(struct poolmem_batch *batch, struct poolmem_lane *lane, u64 offset)
{
	u16 *entry = find_entry(lane, offset);
	struct poolmem_buffer *buffer;
	struct poolmem_hold *hold;

	if (*entry)
		return *entry - 1;
	if (lane->bound == POOLMEM_LANE_SLOTS || has_many_orphans(batch, lane))
		return -ENOSPC;
	hold = poolmem_hold_find(batch, lane->sender.client, offset);
	buffer = hold ? poolmem_hold_buffer(hold) : NULL;
	if (!buffer || buffer->span->class == POOLMEM_HUGE_CLASS)
		return -EINVAL;
	if (poolmem_buffer_size(buffer) > lane->most_bytes - lane->bound_bytes)
		return -ENOSPC;

	buffer->refs++;
	WRITE_ONCE(lane->control->slots[lane->bound], offset << 8 | buffer->span->class);
	WRITE_ONCE(lane->bound_bytes, lane->bound_bytes + poolmem_buffer_size(buffer));
	/* Pairs with the acquire of a thread that looks another offset up. */
	smp_store_release(entry, ++lane->bound);
	return lane->bound - 1;
}

int poolmem_loans_bind(struct poolmem_holder *client, struct poolmem_end *end, u32 id, u64 offset)
{
	struct poolmem_channel *channel = end->channel;
	struct poolmem_batch batch = { .refs = channel->channels->refs };
	struct poolmem_lane *lane = NULL;
	int ret;

	/* A seal that begins later has to wait for this lock. */
	mutex_lock(&client->lock);
	spin_lock(&channel->poll_lock);
	if (id && channel->live_lane == id && channel->lane->sender.client == client &&
	    !(channel->lane->control->flags & POOLMEM_LANE_SEALING))
		lane = channel->lane;
	spin_unlock(&channel->poll_lock);

	ret = lane ? bind_buffer(&batch, lane, offset) : -ESTALE;
	poolmem_batch_end(&batch);
	mutex_unlock(&client->lock);
	return ret;
}
