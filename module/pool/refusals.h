/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_POOL_REFUSALS_H
#define POOLMEM_POOL_REFUSALS_H

#include "util/identity.h"

/* One process's refused requests on one client. */
struct poolmem_refusal {
	struct poolmem_identity identity;
	u32 client;
	u32 error;
	u64 count;
	u64 bytes;
	u64 at_ns;
};

struct poolmem_refusals {
	spinlock_t lock;		/* what follows */
	unsigned int count;
	struct poolmem_refusal latest[POOLMEM_MAX_REFUSALS];	/* newest first */
};

void poolmem_refusals_init(struct poolmem_refusals *refusals);
void poolmem_refusals_destroy(struct poolmem_refusals *refusals);

static inline bool poolmem_is_refusal(int err)
{
	return err == -ENOMEM || err == -ETIMEDOUT;
}

/* Remembers the calling process, if @err is a refusal. */
void poolmem_refusals_note(struct poolmem_refusals *refusals, u32 client, const char *label,
			   u64 bytes, int err);

#endif
