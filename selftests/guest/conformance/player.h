/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CONFORMANCE_PLAYER_H
#define CONFORMANCE_PLAYER_H

#include "trace.h"

struct player {
	int fd;
	void *buffers;		/* a tsearch() tree of the live ones, by id */
	void *report;
	size_t report_length, report_capacity;
};

/* Makes a pool that is set up as Netty was. Exits if the module cannot be reached. */
void player_start(struct player *player);
void player_stop(struct player *player);

/*
 * Does what @step asks, reading only its id and REQUESTED, and writes what the
 * module did in the other fields. Returns NULL, or why it could not.
 */
const char *player_play(struct player *player, struct step *step);

#endif
