// SPDX-License-Identifier: MIT
/* Opening channels, and asking about them. */

#include "channel.h"
#include "lane.h"

#define CHANNEL_FLAGS	(POOLMEM_DROP_OLDEST | POOLMEM_PERSIST | POOLMEM_BROADCAST)
#define OPENER_FLAGS	(POOLMEM_EXISTING | POOLMEM_NEEDS_RECEIVER)

static int copy_text(char field[POOLMEM_NAME_SIZE], const char *text)
{
	return memccpy(field, text ?: "", '\0', POOLMEM_NAME_SIZE) ? 0 : pm_fail(ENAMETOOLONG);
}

static int make_request(struct poolmem_ioc_channel *request, int flags,
			const struct poolmem_channel_options *options)
{
	static const struct poolmem_channel_options defaults;
	const int access = flags & ~(O_NONBLOCK | O_CLOEXEC);

	options = options ?: &defaults;
	if ((access != O_RDONLY && access != O_WRONLY) ||
	    (options->flags & ~(CHANNEL_FLAGS | OPENER_FLAGS)) ||
	    options->history > POOLMEM_MAX_DEPTH ||
	    !pm_is_zero(options->spare, sizeof(options->spare)))
		return pm_fail(EINVAL);

	*request = (struct poolmem_ioc_channel){
		.flags = (access == O_WRONLY ? POOLMEM_END_SEND : 0) |
			 (flags & O_NONBLOCK ? POOLMEM_END_NONBLOCK : 0) |
			 (options->flags & POOLMEM_EXISTING ? POOLMEM_END_EXISTING : 0) |
			 (options->flags & POOLMEM_NEEDS_RECEIVER ? POOLMEM_END_NEEDS_RECEIVER : 0),
		.channel_flags =
			(options->flags & POOLMEM_DROP_OLDEST ? POOLMEM_CHANNEL_DROP_OLDEST : 0) |
			(options->flags & POOLMEM_PERSIST ? POOLMEM_CHANNEL_PERSIST : 0) |
			(options->flags & POOLMEM_BROADCAST ? POOLMEM_CHANNEL_BROADCAST : 0),
		.depth = options->depth,
		.history = options->history,
		.max_bytes = options->max_bytes,
	};
	return copy_text(request->type, options->type);
}

static int open_end(const struct poolmem *pool, struct poolmem_ioc_channel *request)
{
	const int fd = pm_ioctl(pool->fd, CHANNEL, request);

	if (fd >= 0)
		pm_lanes_seal_descriptor(fd);
	return fd;
}

static int open_named(const struct poolmem *pool, struct poolmem_ioc_channel *request,
		      const char *name)
{
	if (!name || !name[0])
		return pm_fail(EINVAL);
	return copy_text(request->name, name) ?: open_end(pool, request);
}

int poolmem_channel_open(struct poolmem *pool, const char *name, int flags,
			 const struct poolmem_channel_options *options)
{
	struct poolmem_ioc_channel request;

	return make_request(&request, flags, options) ?: open_named(pool, &request, name);
}

int pm_service_open(const struct poolmem *pool, const char *name, const char *type, bool is_caller)
{
	struct poolmem_ioc_channel request = {
		.flags = is_caller ? POOLMEM_END_SEND : 0,
		.channel_flags = POOLMEM_CHANNEL_SERVICE,
	};

	return copy_text(request.type, type) ?: open_named(pool, &request, name);
}

int pm_connection_open(const struct poolmem *pool, unsigned long command,
		       struct poolmem_ioc_connection *connection)
{
	struct poolmem_ioc_connection request = { .service = connection->service };

	/* The kernel writes the descriptors before it knows that it will succeed. */
	if (pm_sized_ioctl(pool->fd, command, &request, sizeof(request)))
		return -1;
	pm_lanes_seal_descriptor(request.requests);
	pm_lanes_seal_descriptor(request.replies);
	*connection = request;
	return 0;
}

int poolmem_channel_pair(struct poolmem *pool, int ends[2], int flags,
			 const struct poolmem_channel_options *options)
{
	struct poolmem_ioc_channel request;
	int sender;

	if ((flags & O_ACCMODE) || (options && (options->flags & OPENER_FLAGS)))
		return pm_fail(EINVAL);
	if (make_request(&request, flags, options))
		return -1;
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

int poolmem_channel_await(struct poolmem *pool, int channel, unsigned int receivers, int timeout_ms)
{
	struct poolmem_ioc_await request = {
		.channel = channel, .timeout_ms = timeout_ms, .receivers = receivers,
	};

	return pm_ioctl(pool->fd, AWAIT, &request);
}

int poolmem_channel_status(struct poolmem *pool, int channel, struct poolmem_channel_status *status)
{
	struct poolmem_ioc_status request = { .channel = channel };

	if (pm_ioctl(pool->fd, STATUS, &request))
		return -1;
	*status = (struct poolmem_channel_status){
		.senders = request.senders,
		.receivers = request.receivers,
		.queued = request.queued,
		.dropped = request.dropped,
	};
	return 0;
}
