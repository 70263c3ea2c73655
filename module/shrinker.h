/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_SHRINKER_H
#define POOLMEM_SHRINKER_H

#include "pool/client.h"

int __must_check poolmem_shrinker_init(void);
void poolmem_shrinker_exit(void);

/* Neither may be called with one of the pool's locks held. */

/* Lets reclaim in the caller's cgroup trim @pool. */
int __must_check poolmem_shrinker_add_caller(struct poolmem_pool *pool);

/* The same for the client's pool, if it has one. It costs little unless the cgroup has changed. */
void poolmem_shrinker_follow(struct poolmem_client *client);

#endif
