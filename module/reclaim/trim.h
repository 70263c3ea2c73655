/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_RECLAIM_TRIM_H
#define POOLMEM_RECLAIM_TRIM_H

#include "reclaim/units.h"
#include "tcache/tcache.h"

/* Gives one pool's free RAM back to the system. */
struct poolmem_trimmer {
	struct poolmem_tcaches *tcaches;
	struct poolmem_backing *backing;
	bool is_enabled;		/* if not, it only takes back the caches */

	struct mutex lock;		/* one trim at a time, since it isolates a region */
	struct poolmem_units units;
	struct poolmem_work idle_work;	/* it is pending only while there may be something to do */
	struct poolmem_work orphan_work;

	/* See struct poolmem_totals. */
	atomic64_t trims;
	atomic64_t trimmed_bytes;
	atomic64_t trim_ns;
};

/* The caller has set the first three fields. Stop and destroy it even if this fails. */
int __must_check poolmem_trimmer_init(struct poolmem_trimmer *trimmer, struct poolmem_meta *meta,
				      unsigned int regions);
void poolmem_trimmer_stop(struct poolmem_trimmer *trimmer);
void poolmem_trimmer_destroy(struct poolmem_trimmer *trimmer);

/* Takes back the caches, and punches every free page. */
int poolmem_trim_all(struct poolmem_trimmer *trimmer);

/* The same, but it leaves the caches alone, and so takes no client's lock. */
void poolmem_trim_uncached(struct poolmem_trimmer *trimmer);

/* Punches the free pages of the units that @holder owns, and the rest of them once freed. */
void poolmem_trim_left_by(struct poolmem_trimmer *trimmer, u32 holder);

#endif
