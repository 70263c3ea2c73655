// SPDX-License-Identifier: MIT
/* Sending and receiving on channels. */

#include <sys/param.h>

#include "cache.h"
#include "fork.h"
#include "hooks.h"
#include "states.h"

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

	if (pool->hooks && !keep)
		sent = pool->hooks->send(pool, &request, m - request.count);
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
	/* Memcheck does not see the kernel fill the array, and would call it uninitialized. */
	if (pool->hooks)
		memset(messages, 0, count * sizeof(*messages));
	received = pm_ioctl(pool->fd, RECV, &request);
	pm_fork_wait();
	/* A received buffer may link children anywhere in the pool. */
	if (received > 0)
		pm_expose(pool, NULL);
	for (i = 0; i < received; i++) {
		const unsigned int state = pm_states_gain(pool, messages[i].offset);

		m[i] = (struct poolmem_message){
			pool->base + messages[i].offset, messages[i].length, messages[i].tag
		};
		if (pool->hooks)
			pool->hooks->gain(pool, m[i].buffer, m[i].length, state, "received",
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
