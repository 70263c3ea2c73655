// SPDX-License-Identifier: MIT
/* Sending and receiving on channels. */

#include <sys/param.h>

#include "borrow.h"
#include "fork.h"
#include "hooks.h"
#include "lend.h"
#include "states.h"

/* The leak detector must see every message, so a handle with hooks has no lanes. */
static struct pm_cache *cache_for_lanes(struct poolmem *pool)
{
	return pool->hooks ? NULL : pm_cache_use(pool);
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

/* The states change first: once sent, a buffer can come back to another thread at once. */
static ssize_t send_stride(struct poolmem *pool, int channel, const struct poolmem_message *m,
			   size_t count, int flags)
{
	struct poolmem_ioc_message messages[PM_STRIDE];
	struct poolmem_ioc_transfer request = make_transfer(channel, messages, flags);
	const bool keep = flags & POOLMEM_KEEP;
	struct pm_cache *cache = keep ? NULL : cache_for_lanes(pool);
	int sent;

	for (; request.count < count; request.count++, m++) {
		const uintptr_t offset = pm_offset(pool, m->buffer);
		const unsigned int state = (keep ? pm_states_share : pm_states_lose)(pool, offset);

		if (state == PM_NOT_HELD)
			break;
		if (state > POOLMEM_MAX_CLASS)
			cache = NULL;
		messages[request.count] = (struct poolmem_ioc_message){ offset, m->length, m->tag };
	}
	if (!request.count)
		return pm_fail(EINVAL);

	request.thread = cache ? cache->id : 0;
	if (pool->hooks && !keep)
		sent = pool->hooks->send(pool, &request, m - request.count);
	else
		sent = pm_ioctl(pool->fd, SEND, &request);
	while (!keep && (int)request.count > MAX(sent, 0))
		pm_states_gain(pool, messages[--request.count].offset);
	if (cache && request.offer)
		pm_lane_join(cache, channel, true);
	return sent;
}

/* @done messages have been sent already. */
static __attribute__((noinline)) ssize_t send_by_ioctl(struct poolmem *pool, int channel,
						       const struct poolmem_message *m,
						       size_t count, int flags, size_t done)
{
	ssize_t sent = PM_STRIDE;

	while (done < count && sent == PM_STRIDE) {
		sent = send_stride(pool, channel, m + done, MIN(count - done, PM_STRIDE), flags);
		done += MAX(sent, 0);
	}
	return done || !count ? (ssize_t)done : -1;
}

ssize_t poolmem_send(struct poolmem *pool, int channel, const struct poolmem_message *m,
		     size_t count, int flags)
{
	struct pm_cache *cache = cache_for_lanes(pool);
	struct pm_lane *lane = cache ? pm_lane_find(cache, channel, true) : NULL;
	size_t done = 0;

	if (flags & ~(POOLMEM_KEEP | POOLMEM_DONTWAIT))
		return pm_fail(EINVAL);
	if (lane && pm_lend(cache, lane, m, count, flags, &done) <= 0)
		return done || !count ? (ssize_t)done : -1;
	return send_by_ioctl(pool, channel, m, count, flags, done);
}

static ssize_t receive_stride(struct poolmem *pool, int channel, struct poolmem_message *m,
			      size_t count, int flags, const void *caller)
{
	struct poolmem_ioc_message messages[PM_STRIDE];
	struct poolmem_ioc_transfer request = make_transfer(channel, messages, flags);
	struct pm_cache *cache = cache_for_lanes(pool);
	const struct pm_lane *lane = cache ? pm_lane_find(cache, channel, false) : NULL;
	int received, i;

	request.count = count;
	request.thread = cache ? cache->id : 0;
	request.lane = lane ? lane->joined.lane : 0;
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
	if (cache && request.offer)
		pm_lane_join(cache, channel, false);
	return received;
}

static __attribute__((noinline)) ssize_t receive_by_ioctl(struct poolmem *pool, int channel,
							  struct poolmem_message *m, size_t count,
							  int flags, const void *caller)
{
	ssize_t received = PM_STRIDE;
	size_t done = 0;

	while (done < count && received == PM_STRIDE) {
		received = receive_stride(pool, channel, m + done, MIN(count - done, PM_STRIDE),
					  done ? POOLMEM_DONTWAIT : flags, caller);
		done += MAX(received, 0);
	}
	return done ? (ssize_t)done : received;
}

ssize_t poolmem_recv(struct poolmem *pool, int channel, struct poolmem_message *m, size_t count,
		     int flags)
{
	struct pm_cache *cache = cache_for_lanes(pool);
	ssize_t received;

	if (!count || (flags & ~POOLMEM_DONTWAIT))
		return pm_fail(EINVAL);

	/* The kernel sends the thread back to its lane if that has gone live meanwhile. */
	do {
		struct pm_lane *lane = cache ? pm_lane_find(cache, channel, false) : NULL;

		received = lane ? pm_borrow(cache, lane, m, count, flags) : 0;
		if (received)
			return received;
		received = receive_by_ioctl(pool, channel, m, count, flags, PM_CALLER);
	} while (received < 0 && errno == EINPROGRESS);
	return received;
}
