/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_SHRINKER_H
#define POOLMEM_SHRINKER_H

#include "pool/client.h"

int __must_check poolmem_shrinker_init(void);
void poolmem_shrinker_exit(void);

/* Notes that the caller's cgroup uses the client's pool. Call it with no pool's lock held. */
void poolmem_shrinker_follow(struct poolmem_client *client);

#endif
