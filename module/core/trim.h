/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TRIM_H
#define POOLMEM_TRIM_H

#include "types.h"

/* Takes back the caches, and punches every free page. */
int poolmem_trim_all(struct poolmem_pool *pool);

/* Punches the units that have been free for @age. Returns whether to look again. */
bool poolmem_trim_idle(struct poolmem_pool *pool, unsigned long age);

/* Punches the free pages that are charged to @client's cgroup. */
void poolmem_trim_left_by(struct poolmem_pool *pool, u32 client);

/* The same for its pages that others free later. */
void poolmem_trim_orphans_soon(struct poolmem_pool *pool);
void poolmem_trim_orphans(struct work_struct *work);

/* For reclaim, these two take no lock: a guess at what a trim would give back, and its start. */
u64 poolmem_trim_estimate(struct poolmem_pool *pool);
void poolmem_trim_under_pressure(struct poolmem_pool *pool);
void poolmem_trim_pressure_work(struct work_struct *work);

#endif
