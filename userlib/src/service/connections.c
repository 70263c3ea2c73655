// SPDX-License-Identifier: MIT
/* A server's table of connections. */

#include <stdlib.h>
#include <sys/epoll.h>

#include "../core/channel.h"
#include "connections.h"

/* Leaves the new entries free. */
static int grow(struct pm_connections *set)
{
	const size_t count = 2 * set->count ?: 2;
	struct pm_connection *all = reallocarray(set->all, count, sizeof(*all));
	struct pollfd *polled = all ? reallocarray(set->polled, count + 1, sizeof(*polled)) : NULL;

	set->all = all ?: set->all;
	if (!polled)
		return -1;

	set->polled = polled;
	for (; set->count < count; set->count++) {
		all[set->count] = (struct pm_connection){ .requests = -1, .replies = -1 };
		polled[set->count] = (struct pollfd){ .fd = -1, .events = POLLIN };
	}
	polled[count] = (struct pollfd){ .fd = set->service, .events = POLLIN };
	return 0;
}

int pm_connections_init(struct pm_connections *set, struct poolmem *pool, int service)
{
	*set = (struct pm_connections){ .pool = pool, .service = service, .epoll = -1 };
	if (!grow(set))
		return 0;
	pm_connections_destroy(set);
	return -1;
}

static int watch(int epoll, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll < 0 || fd < 0 ? 0 : epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
}

void pm_connections_hang_up(struct pm_connections *set, size_t index)
{
	struct pm_connection *connection = &set->all[index];

	if (connection->requests < 0)
		return;

	/* A close would not do, if a fork's child has the descriptor too. */
	if (set->epoll >= 0)
		epoll_ctl(set->epoll, EPOLL_CTL_DEL, connection->requests, NULL);
	pm_close_quietly(connection->requests);
	pm_close_quietly(connection->replies);
	connection->requests = -1;
	connection->replies = -1;
	set->polled[index].fd = -1;
	set->polled[index].revents = 0;
}

void pm_connections_destroy(struct pm_connections *set)
{
	if (set->epoll >= 0)
		pm_close_quietly(set->epoll);
	set->epoll = -1;
	/* First, so that no caller reconnects to this server. */
	pm_close_quietly(set->service);
	for (size_t i = 0; i < set->count; i++)
		pm_connections_hang_up(set, i);
	free(set->all);
	free(set->polled);
}

int pm_connections_accept(struct pm_connections *set)
{
	struct poolmem_ioc_connection accepted = { .service = set->service };
	size_t index = 0;

	while (index < set->count && (set->all[index].requests >= 0 || set->all[index].is_owed))
		index++;
	if (index == set->count && grow(set))
		return -1;
	if (pm_connection_open(set->pool, POOLMEM_IOC_ANSWER, &accepted))
		return errno == EAGAIN ? 0 : -1;

	set->all[index].requests = accepted.requests;
	set->all[index].replies = accepted.replies;
	/* Its first request is nearly always there. */
	set->polled[index].fd = accepted.requests;
	set->polled[index].revents = POLLIN;
	if (!watch(set->epoll, accepted.requests))
		return 0;
	pm_connections_hang_up(set, index);
	return -1;
}

/* Only on demand: an end that is in an epoll set costs its sender a system call for each message. */
int pm_connections_epoll(struct pm_connections *set)
{
	int epoll = set->epoll;

	if (epoll >= 0)
		return epoll;

	epoll = epoll_create1(EPOLL_CLOEXEC);
	for (size_t i = 0; epoll >= 0 && i <= set->count; i++) {
		if (watch(epoll, set->polled[i].fd)) {
			pm_close_quietly(epoll);
			return -1;
		}
	}
	set->epoll = epoll;
	return epoll;
}
