// SPDX-License-Identifier: MIT
/* Opening and draining channels. */

#include "lane.h"

#define OPENER_FLAGS	(POOLMEM_EXISTING | POOLMEM_NEEDS_RECEIVER)

static int make_request(struct poolmem_ioc_channel *request, int flags,
			const struct poolmem_channel_options *options)
{
	static const struct poolmem_channel_options defaults;
	const int access = flags & ~(O_NONBLOCK | O_CLOEXEC);

	options = options ?: &defaults;
	if ((access != O_RDONLY && access != O_WRONLY) ||
	    (options->flags & ~(POOLMEM_DROP_OLDEST | POOLMEM_PERSIST | OPENER_FLAGS)) ||
	    !pm_is_zero(options->spare, sizeof(options->spare)))
		return pm_fail(EINVAL);

	*request = (struct poolmem_ioc_channel){
		.flags = (access == O_WRONLY ? POOLMEM_END_SEND : 0) |
			 (flags & O_NONBLOCK ? POOLMEM_END_NONBLOCK : 0) |
			 (options->flags & POOLMEM_EXISTING ? POOLMEM_END_EXISTING : 0) |
			 (options->flags & POOLMEM_NEEDS_RECEIVER ? POOLMEM_END_NEEDS_RECEIVER : 0),
		.channel_flags =
			(options->flags & POOLMEM_DROP_OLDEST ? POOLMEM_CHANNEL_DROP_OLDEST : 0) |
			(options->flags & POOLMEM_PERSIST ? POOLMEM_CHANNEL_PERSIST : 0),
		.depth = options->depth,
	};
	return 0;
}

static int open_end(const struct poolmem *pool, struct poolmem_ioc_channel *request)
{
	const int fd = pm_ioctl(pool->fd, CHANNEL, request);

	if (fd >= 0)
		pm_lanes_seal_descriptor(fd);
	return fd;
}

int poolmem_channel_open(struct poolmem *pool, const char *name, int flags,
			 const struct poolmem_channel_options *options)
{
	struct poolmem_ioc_channel request;

	if (!name || !name[0] || make_request(&request, flags, options))
		return pm_fail(EINVAL);
	if (!memccpy(request.name, name, '\0', sizeof(request.name)))
		return pm_fail(ENAMETOOLONG);
	return open_end(pool, &request);
}

int poolmem_channel_pair(struct poolmem *pool, int ends[2], int flags,
			 const struct poolmem_channel_options *options)
{
	struct poolmem_ioc_channel request;
	int sender;

	if ((flags & O_ACCMODE) || (options && (options->flags & OPENER_FLAGS)) ||
	    make_request(&request, flags, options))
		return pm_fail(EINVAL);
	request.peer = open_end(pool, &request);
	if (request.peer < 0)
		return -1;

	request.flags |= POOLMEM_END_SEND | POOLMEM_END_OF_PEER;
	sender = open_end(pool, &request);
	if (sender < 0) {
		pm_close_quietly(request.peer);
		return -1;
	}
	ends[0] = request.peer;
	ends[1] = sender;
	return 0;
}

int poolmem_channel_drain(struct poolmem *pool, int channel, int timeout_ms)
{
	struct poolmem_ioc_drain request = { .channel = channel, .timeout_ms = timeout_ms };

	return pm_ioctl(pool->fd, DRAIN, &request);
}
