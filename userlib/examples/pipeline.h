/* SPDX-License-Identifier: MIT */
/*
 * What camera, recorder and analyser agree on. Whoever comes first creates the
 * pool or the channel, so all of them pass the same options.
 */
#ifndef PIPELINE_H
#define PIPELINE_H

#include <poolmem.h>

#define FRAME_BYTES	(1920 * 1080 * 3 / 2)	/* NV12 */
#define POOL_BUDGET	(64 << 20)

/*
 * Each subscriber has its own @depth and @flags. The channel outlasts the camera's restarts, so
 * it has no end-of-file: a message with no buffer ends a stream.
 */
static inline int open_frames(struct poolmem *pool, int access, uint32_t depth, uint32_t flags)
{
	const struct poolmem_channel_options options = {
		.depth = depth,
		.flags = POOLMEM_BROADCAST | POOLMEM_PERSIST | flags,
		.type = "NV12 1920x1080",
	};

	return poolmem_channel_open(pool, "frames", access, &options);
}

#endif
