/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TCACHE_RECALL_H
#define POOLMEM_TCACHE_RECALL_H

#include "tcache/tcache.h"

void poolmem_recall_init(struct poolmem_tcaches *tcaches, poolmem_recall_t *recall_others);

/* Takes back what could serve the pool's waiters, and has it kept out of the caches. */
void poolmem_recall_starved(struct poolmem_tcaches *tcaches);

void poolmem_recall_rings(struct poolmem_tcaches *tcaches);
void poolmem_recall_all(struct poolmem_tcaches *tcaches);

/* Takes back what has gone unused for @period. Returns whether to look again. */
bool poolmem_recall_idle(struct poolmem_tcaches *tcaches, unsigned long period);

/* For when the pool has grown. Takes back what has gone unused since it last did. */
void poolmem_recall_unused(struct poolmem_tcaches *tcaches);

/*
 * Needs the client's lock. Each busy thread may keep one buffer: see withheld.h. Gives
 * -EAGAIN if one does not say which stack it is using.
 */
int __must_check poolmem_recall_client(struct poolmem_tcache_set *set);

#endif
