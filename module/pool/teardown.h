/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_POOL_TEARDOWN_H
#define POOLMEM_POOL_TEARDOWN_H

#include "pool/client.h"

/* Ends a client. If it @may_have_io, the buffers that this may reach are held back. */
void poolmem_teardown_close(struct poolmem_client *client, bool may_have_io);
int __must_check poolmem_teardown_free_all(struct poolmem_client *client);

#endif
