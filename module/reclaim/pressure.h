/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_RECLAIM_PRESSURE_H
#define POOLMEM_RECLAIM_PRESSURE_H

#include "reclaim/trim.h"

/* Runs one pool's trims for reclaim, which may be entered with any lock held. */
struct poolmem_pressure {
	struct poolmem_trimmer *trimmer;
	struct poolmem_work work;
	unsigned long trimmed_at;
	atomic64_t served;		/* the newest ticket when the last finished trim began */
};

/* Woken whenever a ticket has been served, in any pool. */
extern wait_queue_head_t poolmem_pressure_served;

void poolmem_pressure_init(struct poolmem_pressure *pressure, struct poolmem_trimmer *trimmer);
void poolmem_pressure_stop(struct poolmem_pressure *pressure);

/* None of the rest sleeps. */

/* A guess at what a trim would give back. */
u64 poolmem_pressure_estimate(const struct poolmem_pressure *pressure);

/* Starts a trim if it seems worth it, but leaves the pool a rest after the last. */
void poolmem_pressure_hint(struct poolmem_pressure *pressure);

/* Take a ticket, demand a trim of each pool, and wait until each has served the ticket. */
s64 poolmem_pressure_ticket(void);
void poolmem_pressure_demand(struct poolmem_pressure *pressure);
bool poolmem_pressure_has_served(const struct poolmem_pressure *pressure, s64 ticket);

#endif
