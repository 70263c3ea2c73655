/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OPEN_H
#define POOLMEM_OPEN_H

#include "ipc/channel.h"

/* Returns a descriptor for an end. Its release calls the end_closed() of @channels. */
int __must_check poolmem_open_end(struct poolmem_channels *channels, u32 client,
				  const struct poolmem_ioc_channel *request);

#endif
