/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TEARDOWN_H
#define POOLMEM_TEARDOWN_H

#include "types.h"

/* Ends a client. If it @may_have_io, it keeps the buffers that this may still reach. */
void poolmem_teardown_close(struct poolmem_client *client, bool may_have_io);
int __must_check poolmem_teardown_free_all(struct poolmem_client *client);

/* Frees what closed clients need hold back no longer, or all of it. */
void poolmem_teardown_reap(struct poolmem_pool *pool, bool all);
void poolmem_teardown_work(struct work_struct *work);

#endif
