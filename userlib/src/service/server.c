// SPDX-License-Identifier: MIT
/*
 * Taking requests from many connections.
 *
 * poll() finds them all. While the only busy ones have lanes, the server looks at just those,
 * with no system call, and polls for the rest once a millisecond.
 */

#include <stdlib.h>

#include "../core/channel.h"
#include "../core/lane.h"
#include "connections.h"

#define POLL_PERIOD_NS		1000000
#define REQUESTS_PER_CLOCK_READ	8

struct poolmem_service {
	struct pm_connections set;
	size_t next_polled;		/* where the results of the last poll go on */
	uint64_t polled_ns;
	bool last_had_lane;
	unsigned int since_clock_read;

	/* The connections that had a lane at their last request, to be looked at in turn. */
	size_t lanes[PM_BORROWING_LANES];
	size_t lane_count, next_lane;
	struct pm_spin spin;
};

/* Here 1 means that @request has been filled in, 0 that none was found, and -1 sets errno. */
struct search {
	struct poolmem_service *service;
	struct poolmem_service_request *request;
};

struct poolmem_service *poolmem_service_open(struct poolmem *pool, const char *name,
					     const char *type)
{
	struct poolmem_service *service = calloc(1, sizeof(*service));
	const int end = service ? pm_service_open(pool, name, type, false) : -1;

	if (end >= 0 && !pm_connections_init(&service->set, pool, end)) {
		service->next_polled = SIZE_MAX;
		return service;
	}
	free(service);
	return NULL;
}

void poolmem_service_close(struct poolmem_service *service)
{
	if (service)
		pm_connections_destroy(&service->set);
	free(service);
}

int poolmem_service_fd(struct poolmem_service *service)
{
	return pm_connections_epoll(&service->set);
}

static int take(const struct search *search, size_t index)
{
	struct pm_connections *set = &search->service->set;
	struct poolmem_service_request *request = search->request;
	struct pm_connection *connection = &set->all[index];
	const ssize_t received = poolmem_recv(set->pool, connection->requests, &request->message, 1,
					      POOLMEM_DONTWAIT);

	if (received < 0)
		return errno == EAGAIN ? 0 : -1;
	if (received && !connection->is_owed) {
		connection->is_owed = true;
		connection->taken++;
		request->caller = (uint64_t)connection->taken << 32 | index;
		return 1;
	}

	/* The caller has gone, or has not waited for its reply. */
	if (received)
		poolmem_free(set->pool, request->message.buffer);
	pm_connections_hang_up(set, index);
	return 0;
}

static void note_lane(struct poolmem_service *service, size_t index)
{
	size_t at = 0;

	service->last_had_lane = pm_lane_is_live(service->set.pool,
						 service->set.all[index].requests);
	while (at < service->lane_count && service->lanes[at] != index)
		at++;
	if (service->last_had_lane && at == service->lane_count && at < PM_BORROWING_LANES)
		service->lanes[service->lane_count++] = index;
}

static int take_from_lanes(void *context)
{
	const struct search *search = context;
	struct poolmem_service *service = search->service;
	int ret = 0;

	for (size_t left = service->lane_count; !ret && left; left--) {
		size_t *index;

		if (++service->next_lane >= service->lane_count)
			service->next_lane = 0;
		index = &service->lanes[service->next_lane];
		if (pm_lane_is_live(service->set.pool, service->set.all[*index].requests))
			ret = take(search, *index);
		else
			*index = service->lanes[--service->lane_count];
	}
	return ret;
}

/* A new caller comes last, so that it goes to another server if this one is busy. */
static int take_polled(const struct search *search)
{
	struct poolmem_service *service = search->service;
	struct pm_connections *set = &service->set;

	while (service->next_polled <= set->count) {
		const size_t index = service->next_polled++;
		int ret;

		if (!set->polled[index].revents)
			continue;
		set->polled[index].revents = 0;
		if (index == set->count) {
			service->next_polled = 0;
			ret = pm_connections_accept(set);
		} else {
			ret = take(search, index);
		}
		if (ret > 0)
			note_lane(service, index);
		if (ret)
			return ret;
	}
	return 0;
}

/* Returns how many descriptors are ready, as poll() does. */
static int poll_all(struct poolmem_service *service, int timeout_ms)
{
	const uint64_t began = pm_now_ns();
	const int ready = poll(service->set.polled, service->set.count + 1, timeout_ms);

	service->polled_ns = pm_now_ns();
	service->next_polled = ready > 0 ? 0 : SIZE_MAX;
	if (timeout_ms)
		pm_spin_note_sleep(&service->spin, (int64_t)(service->polled_ns - began) / 1000);
	return ready;
}

static int take_without_sleeping(struct search *search, bool may_spin)
{
	struct poolmem_service *service = search->service;
	int ret = take_polled(search);

	if (ret || !service->last_had_lane)
		return ret;
	if (++service->since_clock_read % REQUESTS_PER_CLOCK_READ == 0 &&
	    pm_now_ns() - service->polled_ns > POLL_PERIOD_NS)
		ret = poll_all(service, 0) < 0 ? -1 : take_polled(search);
	ret = ret ?: take_from_lanes(search);
	if (ret || !may_spin || !service->lane_count)
		return ret;
	return pm_spin(&service->spin, service->lane_count, take_from_lanes, search);
}

int poolmem_service_next(struct poolmem_service *service, struct poolmem_service_request *request,
			 int timeout_ms)
{
	const struct pm_wait wait = pm_wait_for(timeout_ms);
	struct search search = { service, request };
	int ret = take_without_sleeping(&search, wait.is_allowed);

	while (!ret) {
		ret = poll_all(service, wait.is_allowed ? pm_wait_left_ms(wait) ?: -1 : 0);
		if (!ret)
			return pm_fail(wait.is_allowed ? ETIMEDOUT : EAGAIN);
		if (ret > 0)
			ret = take_polled(&search);
	}
	return MIN(ret, 0);
}

int poolmem_service_reply(struct poolmem_service *service, uint64_t caller,
			  const struct poolmem_message *reply, int flags)
{
	struct pm_connections *set = &service->set;
	const size_t index = (uint32_t)caller;
	struct pm_connection *connection = index < set->count ? &set->all[index] : NULL;

	if (flags & ~POOLMEM_KEEP)
		return pm_fail(EINVAL);
	if (!connection || !connection->is_owed || connection->taken != caller >> 32)
		return pm_fail(ESRCH);

	if (connection->replies >= 0 &&
	    poolmem_send(set->pool, connection->replies, reply, 1, flags | POOLMEM_DONTWAIT) != 1) {
		/* The caller has gone, or takes no replies. */
		if (errno != EPIPE && errno != EAGAIN)
			return -1;
		pm_connections_hang_up(set, index);
	}
	if (connection->replies < 0 && !flags && poolmem_free(set->pool, reply->buffer))
		return -1;
	connection->is_owed = false;
	return 0;
}
