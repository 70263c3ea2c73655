/* SPDX-License-Identifier: GPL-2.0-only */
/* What an end of a channel is ready for. */
#ifndef SELFTESTS_EVENTS_H
#define SELFTESTS_EVENTS_H

#include <poll.h>
#include <sys/epoll.h>

#include "common.h"

static inline int events_of(int end)
{
	struct pollfd request = { end, POLLIN | POLLOUT, 0 };

	require(poll(&request, 1, 0) >= 0);
	return request.revents;
}

/* Returns an epoll descriptor. @mode is 0 or EPOLLET. */
static inline int watch_end(int end, uint32_t mode)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLOUT | mode };
	const int epoll = epoll_create1(0);

	require(!epoll_ctl(epoll, EPOLL_CTL_ADD, end, &event));
	return epoll;
}

static inline int next_events(int epoll, int timeout_ms)
{
	struct epoll_event event = {};

	require(epoll_wait(epoll, &event, 1, timeout_ms) >= 0);
	return event.events;
}

/* The count, or minus the errno. */
static inline int try_receive(struct poolmem *pool, int end, int flags)
{
	struct poolmem_message message;
	const int count = poolmem_recv(pool, end, &message, 1, flags);

	return count < 0 ? -errno : count;
}

#endif
