/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_POOL_JOIN_H
#define POOLMEM_POOL_JOIN_H

#include "pool/client.h"

int __must_check poolmem_client_attach(struct poolmem_client *client,
				       const struct poolmem_ioc_attach *request);

/* Both return a new client of the same pool, or an ERR_PTR(). */
struct poolmem_client *poolmem_client_invite(struct poolmem_client *host, bool read_only, u64 limit,
					     u64 guarantee);
struct poolmem_client *poolmem_client_fork(struct poolmem_client *parent);

/* Succeeds once for a client that was invited. */
int __must_check poolmem_client_accept(struct poolmem_client *client);

#endif
