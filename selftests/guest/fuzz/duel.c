// SPDX-License-Identifier: GPL-2.0-only
/*
 * A worker that shares two channels with a witness of its own, one in each direction.
 * Nobody else seals their lanes, so its lies reach an honest peer that is still listening.
 */

#include "fuzz.h"

#define run(command)	command_run(clients, _IOC_NR(POOLMEM_IOC_##command))

/* Returns the witness's end, or -1. The worker gets the other, in each of its places. */
static int connect_to(struct witness *witness, bool worker_sends)
{
	const struct poolmem_channel_options options = {
		.depth = one_of(2, 8, 40), .flags = one_in(4) ? POOLMEM_DROP_OLDEST : 0,
	};
	int pair[2];

	if (poolmem_channel_pair(witness->pool, pair, O_NONBLOCK, &options))
		return -1;
	for (unsigned int end = worker_sends; end < ENDS; end += 2)
		require(dup2(pair[worker_sends], ends[end]) >= 0);
	close(pair[worker_sends]);
	return pair[!worker_sends];
}

static void earn_lane(bool sends)
{
	if (sends) {
		run(ALLOC);
		run(SEND);
	} else {
		run(RECV);
	}
	run(LANE_JOIN);
}

static void use_lane(bool sends)
{
	switch (below(16)) {
	case 0:
		command_run(clients, some_command());
		break;
	case 1:
		run(FREE);
		break;
	case 2 ... 5:
		lanes_scribble(sends);
		break;
	default:
		if (sends) {
			run(ALLOC);
			run(LANE_BIND);
		}
		lanes_step(sends);
	}
}

static void play_bout(struct witness *witness)
{
	const uint32_t old_lanes[] = { lanes_id(false), lanes_id(true) };

	witness->sender = connect_to(witness, false);
	witness->receiver = connect_to(witness, true);
	for (unsigned int steps = 20 + below(150); steps; steps--) {
		const bool sends = one_in(2);

		witness_step(witness);
		(lanes_id(sends) == old_lanes[sends] ? earn_lane : use_lane)(sends);
	}
	close(witness->sender);
	close(witness->receiver);
	run(FREE_ALL);
}

void duel_run(void)
{
	static struct witness witness;
	int guest;

	witness_open(&witness, 0, true);
	witness.is_talkative = true;
	guest = poolmem_invite(witness.pool, O_RDWR, NULL);
	if (guest < 0)
		_exit(0);
	worker_install_client(guest, NULL);

	for (unsigned int bouts = 1 + below(4);; bouts--) {
		if (!bouts)
			die_soon();
		play_bout(&witness);
	}
}
