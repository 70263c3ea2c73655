/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_ALLOWANCE_H
#define POOLMEM_TCACHE_ALLOWANCE_H

#include "types.h"

struct poolmem_allowance {
	u64 bytes;
	u64 ceiling;		/* of the account */
	u64 last_call_ns;

	/* How hard the thread has leaned on the kernel since the last review. */
	struct poolmem_demand {
		u64 kernel_ns;
		u64 user_ns;
		u64 shortest_gap_ns;
		unsigned int refills;
		unsigned int overflows;
		unsigned int exchanges;		/* with the depot */
		unsigned int denials;
		unsigned int shut_out;		/* denials of a stack with no room at all */
	} demand;
};

void poolmem_allowance_init(struct poolmem_allowance *allowance, u64 ceiling);
bool poolmem_allowance_is_raised(const struct poolmem_allowance *allowance);
void poolmem_allowance_note_call(struct poolmem_allowance *allowance, u64 began, bool is_refill);

/* A stack of @size found no room to grow. Returns true if the others should make some. */
bool poolmem_allowance_deny(struct poolmem_allowance *allowance, u32 size, bool is_shut_out);

/* For the idle timer: moves it towards where it began. */
void poolmem_allowance_age(struct poolmem_allowance *allowance);

#endif
