/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TRANSFER_H
#define POOLMEM_TRANSFER_H

#include "types.h"

/* Both return how many messages they moved. */
int __must_check poolmem_transfer_send(struct poolmem_client *client,
				       const struct poolmem_ioc_transfer *request);
int __must_check poolmem_transfer_receive(struct poolmem_client *client,
					  const struct poolmem_ioc_transfer *request);

#endif
