// SPDX-License-Identifier: GPL-2.0-only
/*
 * exchange PATH left|right ROUNDS: one of two programs that trade buffers and check them.
 * The two may have different word sizes. With PAGE_OUT set, each buffer goes by way of swap.
 */

#include <sys/mman.h>

#include "lib/common.h"

static const size_t sizes[] = { 1, 16, 500, 8 * KIB, 100000, 3 * MIB, POOLMEM_CHUNK_SIZE + 1 };

/* Only the ends of large buffers are filled, to save time. */
#define MARK(size)	((size) < 128 * KIB ? (size) : 64 * KIB)

static size_t size_in(uint64_t round)
{
	return sizes[round % (sizeof(sizes) / sizeof(sizes[0]))];
}

/* It needs all 64 bits. */
static uint64_t tag_of(uint64_t round, bool is_left)
{
	return round << 40 | is_left;
}

/* The payload travels as the child of a small buffer that gives its offset. */
static void give(struct poolmem *pool, int channel, size_t size, uint64_t tag)
{
	const struct poolmem_alloc_options options = { .flags = POOLMEM_COMMIT, .timeout_ms = -1 };
	uint64_t *header = poolmem_alloc(pool, sizeof(*header));
	char *payload = size < MIB ? poolmem_alloc_with(pool, size, &options) :
				     poolmem_alloc(pool, size);
	const struct poolmem_message message = { header, sizeof(*header), tag };

	require(header && payload);
	fill_pattern(payload, MARK(size), tag);
	fill_pattern(payload + size - MARK(size), MARK(size), tag);
	if (getenv("PAGE_OUT") && size >= MIB)
		require(!madvise(payload, size, MADV_PAGEOUT));
	*header = poolmem_offset(pool, payload);
	require(!poolmem_link(pool, header, payload) && !poolmem_free(pool, payload));
	require(poolmem_send(pool, channel, &message, 1, 0) == 1);
}

static void take(struct poolmem *pool, int channel, size_t size, uint64_t tag)
{
	struct poolmem_message message;
	char *payload;

	require(poolmem_recv(pool, channel, &message, 1, 0) == 1);
	require(message.tag == tag && message.length == sizeof(uint64_t));
	payload = poolmem_address(pool, *(uint64_t *)message.buffer);
	require(payload && !poolmem_retain(pool, payload) && !poolmem_free(pool, message.buffer));
	require(poolmem_usable_size(pool, payload) >= size);
	require(has_pattern(payload, MARK(size), tag));
	require(has_pattern(payload + size - MARK(size), MARK(size), tag));
	require(!poolmem_free(pool, payload));
}

static void check_report(struct poolmem *pool)
{
	size_t length;
	struct poolmem_pool_record *record = poolmem_report(pool, 1 << POOLMEM_RECORD_POOL, &length);

	require(record && length == sizeof(*record) && record->id == pool_id(pool));
	require(record->totals.budget_bytes == stats_of(pool).budget_bytes);
	free(record);
}

int main(int argc, char **argv)
{
	struct poolmem *pool;
	int sender, receiver;
	uint64_t rounds;
	bool is_left;

	require(argc == 4);
	pool = open_pool_at(argv[1], &(struct poolmem_options){ .budget = 128 * MIB });
	is_left = !strcmp(argv[2], "left");
	rounds = strtoull(argv[3], NULL, 0);
	receiver = poolmem_channel_open(pool, is_left ? "left" : "right", O_RDONLY, NULL);
	sender = poolmem_channel_open(pool, is_left ? "right" : "left", O_WRONLY, NULL);

	for (uint64_t round = 0; round < rounds; round++) {
		give(pool, sender, size_in(round), tag_of(round, is_left));
		take(pool, receiver, size_in(round), tag_of(round, !is_left));
		if (!round) {
			puts("under way");
			fflush(stdout);
		}
	}
	check_report(pool);
	require(!poolmem_trim(pool));
	poolmem_close(pool);
	return 0;
}
