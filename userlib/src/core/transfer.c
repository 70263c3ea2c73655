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
						 struct pm_wait wait)
{
	return (struct poolmem_ioc_transfer){
		.flags = wait.is_allowed ? 0 : POOLMEM_TRANSFER_DONTWAIT,
		.messages = (uintptr_t)messages,
		.channel = channel,
		.timeout_ms = pm_wait_left_ms(wait),
	};
}

/* The states change before the ioctl, since a buffer may be sent back as soon as it is queued. */
static ssize_t send_stride(struct poolmem *pool, int channel, const struct poolmem_message *m,
			   size_t count, bool keep, struct pm_wait wait)
{
	struct poolmem_ioc_message messages[PM_STRIDE];
	struct poolmem_ioc_transfer request = make_transfer(channel, messages, wait);
	struct pm_cache *cache = keep ? NULL : cache_for_lanes(pool);
	int sent;

	for (; request.count < count; request.count++, m++) {
		const uint64_t offset = m->buffer ? pm_offset(pool, m->buffer) : POOLMEM_NO_BUFFER;
		unsigned int state = PM_NOT_HELD;

		if (offset != POOLMEM_NO_BUFFER)
			state = (keep ? pm_states_share : pm_states_lose)(pool, offset);
		if (m->buffer && state == PM_NOT_HELD)
			break;
		if (state > POOLMEM_MAX_CLASS)
			cache = NULL;
		messages[request.count] = (struct poolmem_ioc_message){ offset, m->length, m->tag };
	}
	if (!request.count)
		return pm_fail(EINVAL);

	request.flags |= keep ? POOLMEM_TRANSFER_KEEP : 0;
	request.thread = cache ? cache->id : 0;
	if (pool->hooks && !keep)
		sent = pool->hooks->send(pool, &request, m - request.count);
	else
		sent = pm_ioctl(pool->fd, SEND, &request);
	while (!keep && (int)request.count > MAX(sent, 0))
		if (messages[--request.count].offset != POOLMEM_NO_BUFFER)
			pm_states_gain(pool, messages[request.count].offset);
	if (cache && request.offer)
		pm_lane_join(cache, channel, true);
	return sent;
}

static __attribute__((noinline)) ssize_t send_by_ioctl(struct poolmem *pool, int channel,
						       const struct poolmem_message *m,
						       size_t count, bool keep, struct pm_wait wait)
{
	ssize_t sent = PM_STRIDE;
	size_t done = 0;

	while (done < count && sent == PM_STRIDE) {
		sent = send_stride(pool, channel, m + done, MIN(count - done, PM_STRIDE), keep,
				   wait);
		done += MAX(sent, 0);
	}
	return (ssize_t)done;
}

static inline __attribute__((always_inline)) ssize_t
send_all(struct poolmem *pool, int channel, const struct poolmem_message *m, size_t count,
	 int flags, struct pm_wait wait)
{
	struct pm_cache *cache = flags & POOLMEM_KEEP ? NULL : cache_for_lanes(pool);
	struct pm_lane *lane = cache ? pm_lane_find(cache, channel, true) : NULL;
	size_t done = 0;

	if (flags & ~(POOLMEM_KEEP | POOLMEM_DONTWAIT))
		return pm_fail(EINVAL);
	wait.is_allowed &= !(flags & POOLMEM_DONTWAIT);
	if (!lane || pm_lend(cache, lane, m, count, wait, &done) > 0)
		done += send_by_ioctl(pool, channel, m + done, count - done, flags & POOLMEM_KEEP,
				      wait);
	return done || !count ? (ssize_t)done : -1;
}

ssize_t poolmem_send(struct poolmem *pool, int channel, const struct poolmem_message *m,
		     size_t count, int flags)
{
	return send_all(pool, channel, m, count, flags, pm_wait_for(-1));
}

ssize_t poolmem_send_timed(struct poolmem *pool, int channel, const struct poolmem_message *m,
			   size_t count, int flags, int timeout_ms)
{
	return send_all(pool, channel, m, count, flags, pm_wait_for(timeout_ms));
}

static ssize_t receive_stride(struct poolmem *pool, int channel, struct poolmem_message *m,
			      size_t count, struct pm_wait wait, const void *caller)
{
	struct poolmem_ioc_message messages[PM_STRIDE];
	struct poolmem_ioc_transfer request = make_transfer(channel, messages, wait);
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
		unsigned int state;

		m[i] = (struct poolmem_message){ NULL, messages[i].length, messages[i].tag };
		if (messages[i].offset == POOLMEM_NO_BUFFER)
			continue;
		m[i].buffer = pool->base + messages[i].offset;
		state = pm_states_gain(pool, messages[i].offset);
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
							  struct pm_wait wait, const void *caller)
{
	ssize_t received = PM_STRIDE;
	size_t done = 0;

	while (done < count && received == PM_STRIDE) {
		received = receive_stride(pool, channel, m + done, MIN(count - done, PM_STRIDE),
					  done ? pm_wait_for(0) : wait, caller);
		done += MAX(received, 0);
	}
	return done ? (ssize_t)done : received;
}

static inline __attribute__((always_inline)) ssize_t
receive(struct poolmem *pool, int channel, struct poolmem_message *m, size_t count,
	struct pm_wait wait, const void *caller)
{
	struct pm_cache *cache = cache_for_lanes(pool);
	ssize_t received;

	if (!count)
		return pm_fail(EINVAL);

	/* The kernel sends the thread back to its lane if that has gone live meanwhile. */
	do {
		struct pm_lane *lane = cache ? pm_lane_find(cache, channel, false) : NULL;

		received = lane ? pm_borrow(cache, lane, m, count, wait) : 0;
		if (received)
			return received;
		received = receive_by_ioctl(pool, channel, m, count, wait, caller);
	} while (received < 0 && errno == EINPROGRESS);
	return received;
}

ssize_t poolmem_recv(struct poolmem *pool, int channel, struct poolmem_message *m, size_t count,
		     int flags)
{
	if (flags & ~POOLMEM_DONTWAIT)
		return pm_fail(EINVAL);
	return receive(pool, channel, m, count, (struct pm_wait){ .is_allowed = !flags },
		       PM_CALLER);
}

ssize_t poolmem_recv_timed(struct poolmem *pool, int channel, struct poolmem_message *m,
			   size_t count, int timeout_ms)
{
	return receive(pool, channel, m, count, pm_wait_for(timeout_ms), PM_CALLER);
}
