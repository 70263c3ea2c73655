/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_LOANS_H
#define POOLMEM_IPC_LOANS_H

#include "ipc/lane.h"

/* Where a bound buffer is, as its users see it. */
enum poolmem_loan {
	POOLMEM_LOAN_NONE,		/* with the sender, or whoever it has passed it to */
	POOLMEM_LOAN_QUEUED,
	POOLMEM_LOAN_TAKEN,
	POOLMEM_LOAN_HISTORY,		/* only as the sender sees it, as are the next two */
	POOLMEM_LOAN_RETURNED,		/* free, for the sender to allocate again */
	POOLMEM_LOAN_ORPHANED,		/* free, but still pinned by lanes */
	POOLMEM_LOAN_KINDS,
};

static inline bool poolmem_lane_has_message(const struct poolmem_lane *lane, u32 number)
{
	/* Pairs with the sender's release: the message is visible, and so is its loan. */
	const u32 stamp = smp_load_acquire(&lane->sent->ring[number % POOLMEM_LANE_ENTRIES].stamp);

	return stamp >> 16 == (u16)number;
}

/* Read these in this order: each side can take one more step while the kernel looks. */
void poolmem_loans_read_position(struct poolmem_lane *lane);
u32 poolmem_loans_read_lent(const struct poolmem_lane *lane, unsigned int slot);
u32 poolmem_loans_read_taken(const struct poolmem_seat *seat, unsigned int slot);

/* The buffer of a slot that still pins it. It leaves the arena locked. */
struct poolmem_buffer *poolmem_loans_buffer(struct poolmem_batch *batch,
					    const struct poolmem_lane *lane, unsigned int slot);

/* Has the buffer at @offset been bound? */
bool poolmem_loans_include(const struct poolmem_lane *lane, u64 offset);

/* Returns the slot. */
int __must_check poolmem_loans_bind(struct poolmem_holder *client, struct poolmem_end *end,
				    u32 id, u64 offset);

/*
 * Visits each buffer of a live lane whose loan is not NONE, as @seat sees it, or as the sender
 * does if that is NULL. Needs the holders' lock.
 */
typedef void poolmem_loan_fn(const struct poolmem_lane *lane, const struct poolmem_seat *seat,
			     const struct poolmem_buffer *buffer, enum poolmem_loan loan,
			     void *context);
void poolmem_loans_visit(struct poolmem_lane *lane, const struct poolmem_seat *seat,
			 poolmem_loan_fn *visit, void *context);

/* By enum poolmem_loan. */
struct poolmem_loan_totals {
	u64 buffers[POOLMEM_LOAN_KINDS];
	u64 bytes[POOLMEM_LOAN_KINDS];
};

/* Adds those of @lane, if it is live. Needs the holders' lock. */
void poolmem_loans_count(struct poolmem_lane *lane, const struct poolmem_seat *seat,
			 struct poolmem_loan_totals *totals);

#endif
