/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_SERVICE_H
#define POOLMEM_SERVICE_H

#include "ipc/end.h"

/* One side's ends of the two channels between a caller and a server. */
struct poolmem_connection {
	struct poolmem_end *requests;
	struct poolmem_end *replies;
};

/*
 * Makes the ends of a caller if @service sends, else of a server. Their descriptors are known
 * from then on. Call one of the next two. Opening discards them too if it fails.
 */
int __must_check poolmem_connection_prepare(struct poolmem_connection *connection,
					    const struct poolmem_end *service, u32 client);
int __must_check poolmem_connection_open(struct poolmem_connection *connection,
					 const struct poolmem_end *service);
void poolmem_connection_discard(struct poolmem_connection *connection);

#endif
