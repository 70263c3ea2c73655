// SPDX-License-Identifier: MIT
/* A producer: broadcasts each frame, without a copy, until SIGINT or SIGTERM. */

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pipeline.h"

#define FRAMES_PER_SECOND 30

static atomic_int is_stopping;

static void stop(int number)
{
	is_stopping = number;
}

int main(int argc, char **argv)
{
	const struct poolmem_options options = { .budget = POOL_BUDGET, .label = "camera" };
	const struct sigaction on_stop = { .sa_handler = stop };
	struct poolmem_message frame = { .length = FRAME_BYTES };
	struct poolmem *pool;
	int frames;

	if (argc != 2 && argc != 3)
		errx(2, "usage: camera POOL [SUBSCRIBERS-TO-WAIT-FOR]");
	sigaction(SIGINT, &on_stop, NULL);
	sigaction(SIGTERM, &on_stop, NULL);

	pool = poolmem_open(argv[1], O_RDWR | O_CREAT, &options);
	if (!pool)
		err(1, "%s", argv[1]);
	frames = open_frames(pool, O_WRONLY, 0, 0);
	if (frames < 0)
		err(1, "poolmem_channel_open");
	if (argc == 3 && poolmem_channel_await(pool, frames, atoi(argv[2]), -1))
		err(1, "poolmem_channel_await");

	for (; !is_stopping; frame.tag++) {
		frame.buffer = poolmem_alloc(pool, FRAME_BYTES);
		if (!frame.buffer)
			err(1, "poolmem_alloc");
		memset(frame.buffer, (uint8_t)frame.tag, FRAME_BYTES);

		/* This gives our reference away, so there is nothing to free. */
		if (poolmem_send(pool, frames, &frame, 1, 0) < 0) {
			if (errno == EINTR)
				break;
			err(1, "poolmem_send");
		}
		usleep(1000000 / FRAMES_PER_SECOND);
	}

	if (poolmem_send(pool, frames, &(struct poolmem_message){}, 1, 0) < 0)
		err(1, "poolmem_send");
	printf("%" PRIu64 " frames sent\n", frame.tag);
	poolmem_close(pool);
	return 0;
}
