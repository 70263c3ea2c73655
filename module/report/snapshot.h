/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REPORT_SNAPSHOT_H
#define POOLMEM_REPORT_SNAPSHOT_H

#include "ipc/channel.h"
#include "util/vector.h"

/* Appends those of the holder, buffer and reference records that @types asks for. */
int __must_check poolmem_snapshot_take(struct poolmem_channels *channels, u32 types,
				       struct poolmem_vector *out);

#endif
