// SPDX-License-Identifier: MIT
/* A subscriber that wants every frame. It outlasts the camera's restarts, and runs until killed. */

#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "pipeline.h"

int main(int argc, char **argv)
{
	const struct poolmem_options options = { .budget = POOL_BUDGET, .label = "recorder" };
	struct poolmem_message frame;
	struct poolmem *pool;
	int frames;
	FILE *video;

	if (argc != 3)
		errx(2, "usage: recorder POOL VIDEO");
	setlinebuf(stdout);
	video = fopen(argv[2], "ae");
	if (!video)
		err(1, "%s", argv[2]);

	pool = poolmem_open(argv[1], O_RDWR | O_CREAT, &options);
	if (!pool)
		err(1, "%s", argv[1]);
	/* The camera waits when this one is four frames behind. */
	frames = open_frames(pool, O_RDONLY, 4, 0);
	if (frames < 0)
		err(1, "poolmem_channel_open");

	/* No clean-up handler: however this process ends, the kernel frees what it held. */
	while (poolmem_recv(pool, frames, &frame, 1, 0) > 0) {
		if (!frame.buffer)
			continue;
		if (fwrite(frame.buffer, 1, frame.length, video) != frame.length || fflush(video))
			err(1, "%s", argv[2]);
		printf("frame %" PRIu64 " recorded\n", frame.tag);
		poolmem_free(pool, frame.buffer);
	}
	err(1, "poolmem_recv");
}
