// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ABI's layout, proved at build time. Each size is the sum of the struct's
 * fields, so none has a hole, and 32-bit and 64-bit programs agree on it.
 */

#include <linux/build_bug.h>
#include <linux/stddef.h>

#include <linux/poolmem.h>

#define FIELDS(name, words, longs, other) \
	static_assert(sizeof(struct poolmem_##name) == 4 * (words) + 8 * (longs) + (other))

#define TARGET	sizeof(struct poolmem_target)
#define TOTALS	sizeof(struct poolmem_totals)
#define OWNER	sizeof(struct poolmem_owner)
#define HEADER	sizeof(struct poolmem_record)

FIELDS(ioc_plain, 2, 0, 0);
FIELDS(ioc_info, 4, 7, 0);
FIELDS(ioc_attach, 6, 4, 0);
FIELDS(ioc_identify, 2, 0, POOLMEM_LABEL_SIZE);
FIELDS(ioc_invite, 2, 2, 0);
FIELDS(ioc_alloc, 6, 5, 0);
FIELDS(ioc_free, 4, 1, 0);
FIELDS(ioc_buffer, 2, 2, 0);
FIELDS(ioc_resize, 2, 3, 0);
FIELDS(ioc_link, 2, 2, 0);
FIELDS(ioc_held, 4, 1, 0);
FIELDS(ioc_bytes, 4, 1, 0);
FIELDS(ioc_channel, 8, 1, 2 * POOLMEM_NAME_SIZE);
FIELDS(ioc_message, 0, 3, 0);
FIELDS(ioc_transfer, 10, 1, 0);
FIELDS(ioc_drain, 4, 0, 0);
FIELDS(ioc_status, 6, 1, 0);
FIELDS(ioc_await, 6, 0, 0);
FIELDS(ioc_connection, 6, 0, 0);
FIELDS(ioc_lane, 10, 1, 0);
FIELDS(ioc_cache, 4, 0, 0);
FIELDS(ioc_stats, 2, 0, TARGET + TOTALS);
FIELDS(ioc_trim, 2, 0, TARGET);
FIELDS(ioc_report, 2, 3, TARGET);

FIELDS(stack, 4, 0, 0);
FIELDS(cache_area, 16, POOLMEM_RING_ENTRIES, POOLMEM_STACKS * sizeof(struct poolmem_stack));

FIELDS(lane_seat, 4 + POOLMEM_LANE_SLOTS / 32, 0, 0);
FIELDS(lane_control, 32 + POOLMEM_LANE_SLOTS, POOLMEM_LANE_SLOTS, 2 * POOLMEM_LANE_INDEX);
FIELDS(lane_message, 2, 1, 0);
FIELDS(lane_sender, 32 + POOLMEM_LANE_SLOTS + 2 * POOLMEM_LANE_ENTRIES, POOLMEM_LANE_ENTRIES, 0);
FIELDS(lane_receiver, 32 + 2 * POOLMEM_LANE_SLOTS, 0, 0);

FIELDS(target, 2, 1, 0);
FIELDS(totals, 0, 32, 0);
FIELDS(record, 2, 0, 0);
FIELDS(owner, 2, 0, POOLMEM_COMMAND_SIZE + POOLMEM_LABEL_SIZE);
FIELDS(pool_record, 2, 3, HEADER + TOTALS + POOLMEM_PATH_SIZE);
FIELDS(account_record, 2, 6, HEADER + OWNER);
FIELDS(client_record, 2, 11, HEADER + OWNER);
FIELDS(channel_record, 6, 8, HEADER + POOLMEM_NAME_SIZE + OWNER);
FIELDS(end_record, 2, 3, HEADER + OWNER);
FIELDS(payer_record, 0, 2, HEADER);
FIELDS(arena_record, 2 + POOLMEM_LISTS, 1 + 2 * POOLMEM_KINDS, HEADER);
FIELDS(class_record, 4, 2, HEADER);
FIELDS(chunk_record, 4 + 64, 2, HEADER);
FIELDS(huge_record, 0, 2, HEADER);
FIELDS(node_record, 4, 3, HEADER);
FIELDS(edge_record, 2, 0, HEADER);
FIELDS(holder_record, 2, 2, HEADER + OWNER);
FIELDS(buffer_record, 0, 2, HEADER);
FIELDS(refusal_record, 2, 4, HEADER + OWNER);
FIELDS(reference_record, 2, 2, HEADER);
