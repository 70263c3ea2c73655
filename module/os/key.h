/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_KEY_H
#define POOLMEM_OS_KEY_H

#include "types.h"

/* The regular file that names a pool. */
struct poolmem_key;

struct poolmem_key *poolmem_key_get(int fd);
void poolmem_key_put(struct poolmem_key *key);
bool poolmem_key_equal(const struct poolmem_key *a, const struct poolmem_key *b);
bool poolmem_key_is_writable(const struct poolmem_key *key);
bool poolmem_key_is_visible(const struct poolmem_key *key);
void poolmem_key_describe(const struct poolmem_key *key, struct poolmem_pool_record *record);

#endif
