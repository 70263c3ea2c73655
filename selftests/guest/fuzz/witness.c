// SPDX-License-Identifier: GPL-2.0-only
/* Clients that keep the rules, and must not suffer from those that do not. */

#include "fuzz.h"

#define MARK_SIZE	64	/* at each end of a buffer */

/* The buffer was allocated after @tick, so it cannot overlap one that is held since before. */
void witness_check_unclaimed(uint64_t pool_id, uint64_t offset, uint64_t size, uint64_t tick)
{
	for (unsigned int pool = 0; pool < KEPT_POOLS; pool++) {
		for (unsigned int i = 0; pool_id == board->pool_ids[pool] && i < CLAIMS; i++) {
			const struct claim *claim = &board->claims[pool][i];
			const uint64_t since = claim->since;
			const bool overlaps = offset < claim->offset + claim->size &&
					      claim->offset < offset + size;

			if (since && since <= tick && overlaps && since == claim->since)
				require(board->is_ending);
		}
	}
}

static bool take(struct witness *witness, unsigned int slot)
{
	const struct poolmem_alloc_options options = { .timeout_ms = one_in(8) };
	const uint64_t tick = board->tick;
	struct claim *claim = &witness->claims[slot];
	struct held *held = &witness->held[slot];
	size_t mark;

	held->size = MIN(some_size(), 256 * KIB);
	held->buffer = options.timeout_ms ? poolmem_alloc_with(witness->pool, held->size, &options) :
					    poolmem_alloc(witness->pool, held->size);
	if (!held->buffer) {
		require(errno == ENOMEM || errno == ETIMEDOUT || errno == ENOSPC || errno == EINTR);
		return false;
	}

	claim->offset = poolmem_offset(witness->pool, held->buffer);
	claim->size = held->size;
	witness_check_unclaimed(witness->pool_id, claim->offset, claim->size, tick);
	require(held->buffer != witness->received.buffer);
	claim->since = ++board->tick;

	held->tag = next_random(&random_state);
	mark = MIN(held->size / 2, MARK_SIZE);
	fill_pattern(held->buffer, mark, held->tag);
	fill_pattern(held->buffer + held->size - mark, mark, held->tag);
	return true;
}

static void give_up_buffer(struct witness *witness, unsigned int slot)
{
	struct held *held = &witness->held[slot];
	const struct poolmem_message message = { held->buffer, held->size, held->tag };
	const size_t mark = MIN(held->size / 2, MARK_SIZE);

	require(has_pattern(held->buffer, mark, held->tag));
	require(has_pattern(held->buffer + held->size - mark, mark, held->tag));
	require(!one_in(8) || poolmem_usable_size(witness->pool, held->buffer) >= held->size);

	witness->claims[slot].since = 0;
	if (!one_in(witness->is_talkative ? 1 : 4) ||
	    poolmem_send(witness->pool, witness->sender, &message, 1, 0) != 1)
		require(!poolmem_free(witness->pool, held->buffer));
	held->buffer = NULL;
}

/* What comes from a worker may hold anything, but is no buffer or a live one, and fits it. */
static void drain(struct witness *witness)
{
	struct poolmem_message messages[4];
	const ssize_t count = poolmem_recv(witness->pool, witness->receiver, messages, 4, 0);

	for (ssize_t i = 0; i < count; i++) {
		require(!poolmem_free(witness->pool, witness->received.buffer));
		witness->received = messages[i];
		require(poolmem_usable_size(witness->pool, messages[i].buffer) >=
			MAX(messages[i].length, !!messages[i].buffer));
		tally(OP_LIBRARY_RECEIVE, messages[i].tag == LANE_TAG);
	}
}

/* A mortal one is killed like a worker, so it cannot withdraw claims and keeps them private. */
void witness_open(struct witness *witness, unsigned int pool, bool is_mortal)
{
	const struct poolmem_options options = { .flags = one_in(4) ? POOLMEM_NO_CACHE : 0 };

	*witness = (struct witness){
		.pool = open_pool_at(board->paths[pool], &options),
		.pool_id = board->pool_ids[pool],
		.claims = is_mortal ? witness->private_claims : board->claims[pool],
	};
}

void witness_step(struct witness *witness)
{
	const unsigned int slot = below(CLAIMS);

	if (witness->held[slot].buffer)
		give_up_buffer(witness, slot);
	else
		tally(OP_LIBRARY, take(witness, slot));
	if (one_in(witness->is_talkative ? 2 : 16))
		drain(witness);
}

void witness_run(unsigned int pool, bool is_mortal)
{
	const unsigned int alloc = _IOC_NR(POOLMEM_IOC_ALLOC);
	const uint64_t allocs_before = board->calls[alloc];
	const uint64_t life = is_mortal ? 1 + below(200) : 0;
	struct witness witness;

	witness_open(&witness, pool, is_mortal);
	witness.sender = poolmem_channel_open(witness.pool, WITNESS_CHANNEL, O_WRONLY | O_NONBLOCK,
					      NULL);
	witness.receiver = poolmem_channel_open(witness.pool, WITNESS_CHANNEL,
						O_RDONLY | O_NONBLOCK, NULL);
	for (uint64_t step = 1;; step++) {
		witness_step(&witness);
		if (step == life)
			die_soon();
		/* It keeps pace with the workers, and so leaves them most of a slow machine. */
		while (!is_mortal && 4 * step > board->calls[alloc] - allocs_before)
			usleep(100000);
	}
}
