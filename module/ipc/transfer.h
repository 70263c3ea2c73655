/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_TRANSFER_H
#define POOLMEM_IPC_TRANSFER_H

#include "ipc/end.h"

/* Sends or receives, as @end does. Returns how many messages it moved, and sets the offer. */
int __must_check poolmem_transfer(struct poolmem_holder *client, struct poolmem_end *end,
				  struct poolmem_ioc_transfer *request);

#endif
