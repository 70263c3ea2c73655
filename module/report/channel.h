/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REPORT_CHANNEL_H
#define POOLMEM_REPORT_CHANNEL_H

#include "ipc/channel.h"
#include "util/vector.h"

/* Each appends the records of one type. */
void poolmem_report_channels(struct poolmem_channels *channels, struct poolmem_vector *out);
void poolmem_report_ends(struct poolmem_channels *channels, struct poolmem_vector *out);

void poolmem_report_status(struct poolmem_channel *channel, struct poolmem_ioc_status *status);

#endif
