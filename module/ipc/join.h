/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_JOIN_H
#define POOLMEM_JOIN_H

#include "ipc/end.h"

/*
 * Returns a descriptor for the lane's memory, and fills in the rest of @request. If it fails
 * with the lane's id set there, the caller must seal that lane.
 */
int __must_check poolmem_lane_join(struct poolmem_holder *client, struct poolmem_end *end,
				   struct poolmem_ioc_lane *request);

#endif
