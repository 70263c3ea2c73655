// SPDX-License-Identifier: MIT
/* A slow, read-only subscriber that wants only the latest frame. It ends with the stream. */

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "pipeline.h"

#define SAMPLE_EVERY		64
#define LOOKS_PER_SECOND	10

static unsigned int brightness(const uint8_t *pixels, size_t length)
{
	uint64_t sum = 0, samples = 0;

	for (size_t i = 0; i < length; i += SAMPLE_EVERY, samples++)
		sum += pixels[i];
	return samples ? sum / samples : 0;
}

int main(int argc, char **argv)
{
	/* A reader cannot create the pool, so it waits for a writer to. */
	const struct poolmem_options options = { .wait_ms = -1, .label = "analyser" };
	struct poolmem_message frame;
	struct poolmem *pool;
	ssize_t received;
	int frames;

	if (argc != 2)
		errx(2, "usage: analyser POOL");
	setlinebuf(stdout);

	pool = poolmem_open(argv[1], O_RDONLY, &options);
	if (!pool)
		err(1, "%s", argv[1]);
	/* The camera never waits for this one. */
	frames = open_frames(pool, O_RDONLY, 1, POOLMEM_DROP_OLDEST);
	if (frames < 0)
		err(1, "poolmem_channel_open");

	while ((received = poolmem_recv(pool, frames, &frame, 1, 0)) > 0 && frame.buffer) {
		printf("frame %" PRIu64 " has brightness %u\n", frame.tag,
		       brightness(frame.buffer, frame.length));
		poolmem_free(pool, frame.buffer);
		usleep(1000000 / LOOKS_PER_SECOND);
	}
	if (received < 0)
		err(1, "poolmem_recv");

	poolmem_close(pool);
	return 0;
}
