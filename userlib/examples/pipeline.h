/* SPDX-License-Identifier: MIT */
/*
 * What camera, recorder and analyser agree on. Whoever comes first creates the
 * pool or a channel, so all of them pass the same options.
 */
#ifndef PIPELINE_H
#define PIPELINE_H

#include <poolmem.h>

#define FRAME_BYTES	(1920 * 1080 * 3 / 2)	/* NV12 */
#define POOL_BUDGET	(64 << 20)

/* Every frame, in order. The camera waits for a recorder that is slow or restarting. */
static inline int open_recording(struct poolmem *pool, int flags)
{
	const struct poolmem_channel_options options = { .depth = 4, .flags = POOLMEM_PERSIST };

	return poolmem_channel_open(pool, "recording", flags, &options);
}

/* Only the latest frame. The camera never waits. */
static inline int open_preview(struct poolmem *pool, int flags)
{
	const struct poolmem_channel_options options = { .depth = 1, .flags = POOLMEM_DROP_OLDEST };

	return poolmem_channel_open(pool, "preview", flags, &options);
}

#endif
