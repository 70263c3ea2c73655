/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_DRAIN_H
#define POOLMEM_IPC_DRAIN_H

#include "ipc/end.h"

/* Waits until no message that has been sent on @end is still queued. */
int __must_check poolmem_end_drain(struct poolmem_end *end, s32 timeout_ms);

int __must_check poolmem_end_await(struct poolmem_end *end, unsigned int receivers, s32 timeout_ms);

#endif
