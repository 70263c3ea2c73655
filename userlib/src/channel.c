// SPDX-License-Identifier: MIT
/* Opening channels, and sending and receiving on them. */

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cache.h"
#include "fork.h"
#include "inspect.h"
#include "poison.h"
#include "states.h"

static int make_request(struct poolmem_ioc_channel *request, int flags,
			const struct poolmem_channel_options *options)
{
	static const struct poolmem_channel_options defaults;
	const int access = flags & ~(O_NONBLOCK | O_CLOEXEC);

	options = options ?: &defaults;
	if ((access != O_RDONLY && access != O_WRONLY) ||
	    (options->flags & ~(POOLMEM_DROP_OLDEST | POOLMEM_PERSIST)) ||
	    !pm_is_zero(options->spare, sizeof(options->spare)))
		return pm_fail(EINVAL);

	*request = (struct poolmem_ioc_channel){
		.flags = (access == O_WRONLY ? POOLMEM_END_SEND : 0) |
			 (flags & O_NONBLOCK ? POOLMEM_END_NONBLOCK : 0),
		.channel_flags =
			(options->flags & POOLMEM_DROP_OLDEST ? POOLMEM_CHANNEL_DROP_OLDEST : 0) |
			(options->flags & POOLMEM_PERSIST ? POOLMEM_CHANNEL_PERSIST : 0),
		.depth = options->depth,
	};
	return 0;
}

int poolmem_channel_open(struct poolmem *pool, const char *name, int flags,
			 const struct poolmem_channel_options *options)
{
	struct poolmem_ioc_channel request;

	if (!name || !name[0] || make_request(&request, flags, options))
		return pm_fail(EINVAL);
	if (!memccpy(request.name, name, '\0', sizeof(request.name)))
		return pm_fail(ENAMETOOLONG);
	return pm_ioctl(pool->fd, CHANNEL, &request);
}

int poolmem_channel_pair(struct poolmem *pool, int ends[2], int flags,
			 const struct poolmem_channel_options *options)
{
	struct poolmem_ioc_channel request;
	int sender;

	if ((flags & O_ACCMODE) || make_request(&request, flags, options))
		return pm_fail(EINVAL);
	request.peer = pm_ioctl(pool->fd, CHANNEL, &request);
	if (request.peer < 0)
		return -1;

	request.flags |= POOLMEM_END_SEND | POOLMEM_END_OF_PEER;
	sender = pm_ioctl(pool->fd, CHANNEL, &request);
	if (sender < 0) {
		pm_close_quietly(request.peer);
		return -1;
	}
	ends[0] = request.peer;
	ends[1] = sender;
	return 0;
}

static struct poolmem_ioc_transfer make_transfer(int channel, struct poolmem_ioc_message *messages,
						 int flags)
{
	return (struct poolmem_ioc_transfer){
		.flags = (flags & POOLMEM_KEEP ? POOLMEM_TRANSFER_KEEP : 0) |
			 (flags & POOLMEM_DONTWAIT ? POOLMEM_TRANSFER_DONTWAIT : 0),
		.messages = (uintptr_t)messages,
		.channel = channel,
	};
}

/* Whatever is not sent keeps its call stack and its age. */
static int send_inspected(struct poolmem *pool, struct poolmem_ioc_transfer *request,
			  const struct poolmem_message *m)
{
	struct pm_held *lost[PM_STRIDE];
	const int count = request->count;
	int sent, saved_errno;

	for (int i = 0; i < count; i++)
		lost[i] = pm_inspect_lose(pool, m[i].buffer);
	sent = pm_ioctl(pool->fd, SEND, request);
	saved_errno = errno;
	for (int i = 0; i < count; i++) {
		if (i < sent)
			free(lost[i]);
		else
			pm_inspect_regain(pool, m[i].buffer, lost[i]);
	}
	errno = saved_errno;
	return sent;
}

/* The states change first: once sent, a buffer can come back to another thread at once. */
static ssize_t send_stride(struct poolmem *pool, int channel, const struct poolmem_message *m,
			   size_t count, int flags)
{
	struct poolmem_ioc_message messages[PM_STRIDE];
	struct poolmem_ioc_transfer request = make_transfer(channel, messages, flags);
	const bool keep = flags & POOLMEM_KEEP;
	int sent;

	for (; request.count < count; request.count++, m++) {
		const uintptr_t offset = pm_offset(pool, m->buffer);

		if ((keep ? pm_states_share : pm_states_lose)(pool, offset) == PM_NOT_HELD)
			break;
		messages[request.count] = (struct poolmem_ioc_message){ offset, m->length, m->tag };
	}
	if (!request.count)
		return pm_fail(EINVAL);

	if (pool->inspector && !keep)
		sent = send_inspected(pool, &request, m - request.count);
	else
		sent = pm_ioctl(pool->fd, SEND, &request);
	while (!keep && (int)request.count > MAX(sent, 0))
		pm_states_gain(pool, messages[--request.count].offset);
	return sent;
}

ssize_t poolmem_send(struct poolmem *pool, int channel, const struct poolmem_message *m,
		     size_t count, int flags)
{
	ssize_t sent = PM_STRIDE;
	size_t done = 0;

	if (flags & ~(POOLMEM_KEEP | POOLMEM_DONTWAIT))
		return pm_fail(EINVAL);

	while (done < count && sent == PM_STRIDE) {
		sent = send_stride(pool, channel, m + done, MIN(count - done, PM_STRIDE), flags);
		done += MAX(sent, 0);
	}
	return done || !count ? (ssize_t)done : -1;
}

static ssize_t receive_stride(struct poolmem *pool, int channel, struct poolmem_message *m,
			      size_t count, int flags, const void *caller)
{
	struct poolmem_ioc_message messages[PM_STRIDE];
	struct poolmem_ioc_transfer request = make_transfer(channel, messages, flags);
	int received, i;

	request.count = count;
	request.cache = pm_cache_id_to_drain(pool);
	received = pm_ioctl(pool->fd, RECV, &request);
	pm_fork_wait();
	if (pool->inspector && received > 0) {
		pm_poison_lift(messages, received * sizeof(*messages));
		/* They may link children. */
		pm_inspect_look(pool, NULL);
	}
	for (i = 0; i < received; i++) {
		const unsigned int state = pm_states_gain(pool, messages[i].offset);

		m[i] = (struct poolmem_message){
			pool->base + messages[i].offset, messages[i].length, messages[i].tag
		};
		if (pool->inspector)
			pm_inspect_gained(pool, m[i].buffer, m[i].length, state, "received",
					  caller);
	}
	return received;
}

ssize_t poolmem_recv(struct poolmem *pool, int channel, struct poolmem_message *m, size_t count,
		     int flags)
{
	ssize_t received = PM_STRIDE;
	size_t done = 0;

	if (!count || (flags & ~POOLMEM_DONTWAIT))
		return pm_fail(EINVAL);

	while (done < count && received == PM_STRIDE) {
		received = receive_stride(pool, channel, m + done, MIN(count - done, PM_STRIDE),
					  done ? POOLMEM_DONTWAIT : flags, PM_CALLER);
		done += MAX(received, 0);
	}
	return done ? (ssize_t)done : received;
}
