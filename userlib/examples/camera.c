// SPDX-License-Identifier: MIT
/* A producer: sends each frame to two consumers, without a copy, until SIGINT or SIGTERM. */

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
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
	int recording, preview;

	if (argc != 2)
		errx(2, "usage: camera POOL");
	sigaction(SIGINT, &on_stop, NULL);
	sigaction(SIGTERM, &on_stop, NULL);

	pool = poolmem_open(argv[1], O_RDWR | O_CREAT, &options);
	if (!pool)
		err(1, "%s", argv[1]);
	recording = open_recording(pool, O_WRONLY);
	preview = open_preview(pool, O_WRONLY);
	if (recording < 0 || preview < 0)
		err(1, "poolmem_channel_open");

	for (; !is_stopping; frame.tag++) {
		frame.buffer = poolmem_alloc(pool, FRAME_BYTES);
		if (!frame.buffer)
			err(1, "poolmem_alloc");
		memset(frame.buffer, (uint8_t)frame.tag, FRAME_BYTES);

		/* The first send adds a reference. EPIPE only means that the analyser has left. */
		if (poolmem_send(pool, preview, &frame, 1, POOLMEM_KEEP) < 0 && errno != EPIPE)
			err(1, "poolmem_send");
		/* The second gives ours away, so there is nothing to free. */
		if (poolmem_send(pool, recording, &frame, 1, 0) < 0) {
			if (errno == EINTR)
				break;
			err(1, "poolmem_send");
		}
		usleep(1000000 / FRAMES_PER_SECOND);
	}

	printf("%" PRIu64 " frames sent\n", frame.tag);
	poolmem_close(pool);
	return 0;
}
