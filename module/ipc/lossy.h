/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_LOSSY_H
#define POOLMEM_IPC_LOSSY_H

#include "budget/wait.h"
#include "ipc/channel.h"

void poolmem_lossy_init(struct poolmem_channels *channels);

/* Both drop old messages of drop-oldest channels, and return whether they dropped any. */
bool poolmem_lossy_serve(struct poolmem_channels *channels, const struct poolmem_waiter *waiter);
bool poolmem_lossy_free(struct poolmem_channels *channels, u64 bytes);

#endif
