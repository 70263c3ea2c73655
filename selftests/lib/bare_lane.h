/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps of a lane's protocol, without the library and its checks. */
#ifndef SELFTESTS_BARE_LANE_H
#define SELFTESTS_BARE_LANE_H

#include "common.h"

static inline void bare_lend(struct poolmem_lane_sender *sent, uint32_t number, uint32_t slot,
			     uint32_t length, uint64_t tag)
{
	struct poolmem_lane_message *entry = &sent->ring[number % POOLMEM_LANE_ENTRIES];

	sent->lent[slot % POOLMEM_LANE_SLOTS] = number;
	entry->tag = tag;
	entry->length = length;
	__atomic_store_n(&entry->stamp, number << 16 | slot, __ATOMIC_RELEASE);
	__atomic_store_n(&sent->tail, number, __ATOMIC_RELEASE);
}

static inline void bare_take(struct poolmem_lane_receiver *received, uint32_t number, uint32_t slot)
{
	received->taken[slot] = number;
	__atomic_store_n(&received->head, number, __ATOMIC_RELEASE);
}

#endif
