/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IOCTL_DISPATCH_H
#define POOLMEM_IOCTL_DISPATCH_H

#include "pool/client.h"

/* Gives a new client a descriptor and returns that. On success the descriptor owns the client. */
typedef int poolmem_install_fn(struct poolmem_client *client);

long poolmem_ioctl(struct poolmem_client *client, unsigned int number, void __user *argument,
		   poolmem_install_fn *install);

#endif
