// SPDX-License-Identifier: GPL-2.0-only
/*
 * The CPU time of a receiver that gets 30 messages a second. A burst comes first, so that the
 * transport has set up its fast path and must notice that the waits have grown long.
 */

#include <unistd.h>

#include "party.h"

#define PERIOD		(1000 * MS / 30)
#define BURST		1024
#define UNTIMED		(BURST + 6)

void play_paced_source(struct party *party)
{
	const uint64_t count = UNTIMED + party->duration / PERIOD;
	uint64_t stamp;

	for (stamp = 1; stamp <= count + 1; stamp++) {
		if (stamp > BURST)
			usleep(PERIOD / 1000);
		send_one(party, stamp <= count ? stamp : LAST);
	}
}

void play_paced_sink(struct party *party)
{
	uint64_t began;

	while (receive_one(party) != UNTIMED)
		;
	began = thread_ns();
	while (receive_one(party) != LAST)
		;
	figure((double)(thread_ns() - began) / (party->received.count - UNTIMED), "cpu");
}
