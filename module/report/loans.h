/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REPORT_LOANS_H
#define POOLMEM_REPORT_LOANS_H

/* What reports must add to the books, which do not follow the buffers of a live lane. */

#include "ipc/channel.h"

/* All of these need the holders' lock. */
void poolmem_report_lanes_in_totals(struct poolmem_channels *channels,
				    struct poolmem_totals *totals);
void poolmem_report_lanes_in_client(struct poolmem_channels *channels,
				    const struct poolmem_holder *client,
				    struct poolmem_client_record *record);
void poolmem_report_lane_in_channel(const struct poolmem_channel *channel,
				    struct poolmem_channel_record *record);

/* The bytes that @holder holds directly, as its users see it, given those in the books. */
u64 poolmem_report_lanes_in_holder(struct poolmem_channels *channels,
				   const struct poolmem_holder *holder, u64 bytes);

/* The references that lanes have, other than through holders. */
u64 poolmem_report_count_pins(struct poolmem_channels *channels);

#endif
