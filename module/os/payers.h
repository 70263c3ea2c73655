/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_PAYERS_H
#define POOLMEM_OS_PAYERS_H

#include "os/backing.h"

/* Is any of @range charged to a cgroup other than the caller's, or might it be? */
bool poolmem_payers_has_other(struct poolmem_backing *backing, struct poolmem_range range);

/* @cgroup is the inode number of the cgroup's folder. */
typedef void poolmem_payer_fn(u64 cgroup, u64 bytes, void *context);

/* Calls @visit for each run of resident pages that one cgroup pays for. */
int __must_check poolmem_payers_visit(struct poolmem_backing *backing, poolmem_payer_fn *visit,
				      void *context);

#endif
