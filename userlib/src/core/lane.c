// SPDX-License-Identifier: MIT
/* Joining and leaving lanes. */

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lane.h"

/* That many fences cost about as much as one that the kernel has to make. */
#define FENCES_AFTER_WAKE	256

static void call(const struct poolmem *pool, const struct pm_lane *lane, unsigned long command)
{
	struct poolmem_ioc_lane request = { .channel = lane->fd, .lane = lane->joined.lane };
	const int saved_errno = errno;

	pm_sized_ioctl(pool->fd, command, &request, sizeof(request));
	errno = saved_errno;
}

static uint32_t *is_unfenced(const struct pm_lane *lane)
{
	return lane->sends ? &lane->sent->is_unfenced : &lane->received->is_unfenced;
}

void pm_lane_fence(struct pm_lane *lane)
{
	if (!--lane->fences_left)
		store_relaxed(is_unfenced(lane), true);
	/* Pairs with the barrier of a sleeper, between its flag and its look at us. */
	full_barrier();
}

void pm_lane_wake(const struct poolmem *pool, struct pm_lane *lane)
{
	store_release(is_unfenced(lane), false);
	lane->fences_left = FENCES_AFTER_WAKE;
	call(pool, lane, POOLMEM_IOC_LANE_WAKE);
}

void pm_lane_seal(const struct poolmem *pool, const struct pm_lane *lane)
{
	if (!(pm_lane_flags(lane) & POOLMEM_LANE_SEALED))
		call(pool, lane, POOLMEM_IOC_LANE_SEAL);
}

static size_t own_offset(const struct pm_lane *lane)
{
	const struct poolmem_ioc_lane *joined = &lane->joined;

	return lane->sends ? joined->sender_offset :
			     joined->receiver_offset + joined->seat * joined->receiver_length;
}

/* A receiver has no use for the others' regions. */
static size_t shared_length(const struct pm_lane *lane)
{
	return lane->sends ? lane->joined.length : lane->joined.receiver_offset;
}

static size_t own_length(const struct pm_lane *lane)
{
	return lane->sends ? sizeof(*lane->sent) : sizeof(*lane->received);
}

static bool map(struct pm_lane *lane, int fd)
{
	char *all = mmap(NULL, shared_length(lane), PROT_READ, MAP_SHARED, fd, 0);
	void *own;

	if (all == MAP_FAILED)
		return false;
	own = mmap(NULL, own_length(lane), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		   (off_t)own_offset(lane));
	if (own == MAP_FAILED) {
		munmap(all, shared_length(lane));
		return false;
	}
	lane->control = (void *)all;
	lane->sent = lane->sends ? own : all + lane->joined.sender_offset;
	lane->received = lane->sends ? all + lane->joined.receiver_offset : own;
	lane->seat = &lane->control->seats[lane->joined.seat];
	return true;
}

static void destroy(struct pm_lane *lane)
{
	munmap(lane->sends ? (void *)lane->sent : (void *)lane->received, own_length(lane));
	munmap((void *)lane->control, shared_length(lane));
	free(lane);
}

static bool has_loans(const struct pm_lane *lane)
{
	for (unsigned int slot = 0; slot < POOLMEM_LANE_SLOTS; slot++)
		if (load_acquire(&lane->received->returned[slot]) !=
		    load_relaxed(&lane->received->taken[slot]))
			return true;
	return false;
}

/* A thread may read a lane just after the end of its loan. It has set its mark before that end. */
static bool any_thread_reads_lanes(struct poolmem *pool)
{
	struct pm_cache *cache;

	/* Pairs with the barrier in pm_borrow_size(). */
	full_barrier();
	pm_list_for_each(cache, &pool->caches, link)
		if (load_acquire(&cache->is_reading_lane))
			return true;
	return false;
}

void pm_lanes_free_finished(struct poolmem *pool, bool all)
{
	for (unsigned int number = 0; number < PM_BORROWING_LANES; number++) {
		struct pm_lane *lane = pool->borrowing_lanes[number];

		if (!lane || !(all || (lane->is_left && !has_loans(lane) &&
				       !any_thread_reads_lanes(pool))))
			continue;
		/* This lets the kernel unpin whatever a dishonest sender denied having lent. */
		call(pool, lane, POOLMEM_IOC_LANE_SEAL);
		pool->borrowing_lanes[number] = NULL;
		destroy(lane);
	}
}

static void leave(struct pm_cache *cache, struct pm_lane *lane)
{
	struct pm_lane **link = &cache->lanes;

	pm_lane_seal(cache->pool, lane);
	while (*link != lane)
		link = &(*link)->next;
	*link = lane->next;
	lane->is_left = true;
	if (lane->sends)
		destroy(lane);
	else
		pm_lanes_free_finished(cache->pool, false);
}

void pm_lane_leave(struct pm_cache *cache, struct pm_lane *lane)
{
	const int saved_errno = errno;

	pm_lock_enter();
	leave(cache, lane);
	pm_lock_leave();
	errno = saved_errno;
}

void pm_lanes_leave_all(struct pm_cache *cache)
{
	while (cache->lanes)
		leave(cache, cache->lanes);
}

/* A thread that has moved on to other channels would otherwise keep these mapped. */
static void leave_sealed(struct pm_cache *cache)
{
	for (struct pm_lane *lane = cache->lanes, *next; lane; lane = next) {
		next = lane->next;
		if (pm_lane_flags(lane) & POOLMEM_LANE_SEALING)
			leave(cache, lane);
	}
	pm_lanes_free_finished(cache->pool, false);
}

static struct pm_lane *create(const struct poolmem *pool, int fd, bool sends)
{
	struct pm_lane *lane = calloc(1, sizeof(*lane));
	int memory;

	if (!lane)
		return NULL;

	lane->fd = fd;
	lane->sends = sends;
	lane->fences_left = FENCES_AFTER_WAKE;
	lane->joined.channel = fd;
	memory = pm_ioctl(pool->fd, LANE_JOIN, &lane->joined);
	if (memory >= 0) {
		if (!map(lane, memory))
			call(pool, lane, POOLMEM_IOC_LANE_SEAL);
		close(memory);
	}
	if (lane->control)
		return lane;
	free(lane);
	return NULL;
}

/* Under the lock, so that no lane begins between a fork's ioctl and the fork itself. */
void pm_lane_join(struct pm_cache *cache, int fd, bool sends)
{
	struct poolmem *pool = cache->pool;
	const int saved_errno = errno;
	struct pm_lane *lane = NULL;
	unsigned int number = 0;

	pm_lock_enter();
	leave_sealed(cache);
	while (!sends && number < PM_BORROWING_LANES && pool->borrowing_lanes[number])
		number++;
	if (number < PM_BORROWING_LANES)
		lane = create(pool, fd, sends);
	if (lane) {
		lane->number = number;
		lane->next = cache->lanes;
		cache->lanes = lane;
		if (!sends)
			pool->borrowing_lanes[number] = lane;
	}
	pm_lock_leave();
	errno = saved_errno;
}

void pm_lanes_seal_descriptor(int fd)
{
	struct pm_cache *cache;
	struct poolmem *pool;

	pm_lock_enter();
	pm_list_for_each(pool, &pm_handles, handles) {
		pm_list_for_each(cache, &pool->caches, link) {
			for (const struct pm_lane *lane = cache->lanes; lane; lane = lane->next)
				if (lane->fd == fd)
					pm_lane_seal(pool, lane);
		}
	}
	pm_lock_leave();
}

bool pm_lanes_forget(struct poolmem *pool)
{
	struct pm_cache *cache;
	bool had_any = false;

	pm_list_for_each(cache, &pool->caches, link) {
		for (struct pm_lane *lane = cache->lanes, *next; lane; lane = next) {
			next = lane->next;
			if (lane->sends)
				free(lane);
		}
		cache->lanes = NULL;
	}
	for (unsigned int number = 0; number < PM_BORROWING_LANES; number++) {
		had_any |= !!pool->borrowing_lanes[number];
		free(pool->borrowing_lanes[number]);
		pool->borrowing_lanes[number] = NULL;
	}
	return had_any;
}
