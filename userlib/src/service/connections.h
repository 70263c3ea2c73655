/* SPDX-License-Identifier: MIT */
#ifndef PM_CONNECTIONS_H
#define PM_CONNECTIONS_H

#include <poll.h>

#include "../core/handle.h"

#pragma GCC visibility push(hidden)

/* Its entry is free once it has no descriptors and is owed nothing. */
struct pm_connection {
	int requests, replies;		/* -1 once the caller has gone */
	uint32_t taken;			/* requests so far, of all that have had this entry */
	bool is_owed;			/* a reply */
};

/* A server's connections. */
struct pm_connections {
	struct poolmem *pool;
	struct pm_connection *all;
	struct pollfd *polled;		/* the end of requests of each, and then the service's */
	size_t count;
	int service;
	int epoll;			/* -1 until it is asked for */
};

/* Takes over @service. */
int pm_connections_init(struct pm_connections *set, struct poolmem *pool, int service);
void pm_connections_destroy(struct pm_connections *set);

/* Another server may have been quicker, which is no error. */
int pm_connections_accept(struct pm_connections *set);
void pm_connections_hang_up(struct pm_connections *set, size_t index);

/* An epoll descriptor that follows them. */
int pm_connections_epoll(struct pm_connections *set);

#pragma GCC visibility pop

#endif
