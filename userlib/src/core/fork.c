// SPDX-License-Identifier: MIT
/*
 * Making a fork's child a client of its own.
 *
 * The FORK ioctl empties the caches and copies the references. It leaves the stacks with no
 * capacity, so every other thread's next call takes the slow path, and waits there in
 * pm_fork_wait() until the fork is over.
 */

#include <stdlib.h>
#include <unistd.h>

#include "cache.h"
#include "client.h"
#include "fork.h"
#include "hooks.h"
#include "lane.h"
#include "mapping.h"
#include "states.h"

static unsigned int epoch;	/* odd during a fork */

unsigned int pm_fork_epoch(void)
{
	return __atomic_load_n(&epoch, __ATOMIC_SEQ_CST);
}

void pm_fork_wait(void)
{
	if (unlikely(pm_fork_epoch() % 2)) {
		pm_lock_enter();
		pm_lock_leave();
	}
}

int pm_with_caches_idle(int fd, unsigned long command)
{
	struct poolmem_ioc_plain request = {};
	int ret;

	while ((ret = pm_sized_ioctl(fd, command, &request, sizeof(request))) < 0 &&
	       errno == EAGAIN)
		pm_pause();
	return ret;
}

static int make_child_client(struct poolmem *pool)
{
	int fd;

	if (!pool->is_ready || !pool->is_inherited || !pm_client_check(pool))
		return -1;

	pm_notify(pool, PM_EVENT_FORK);
	fd = pm_with_caches_idle(pool->fd, POOLMEM_IOC_FORK);
	if (fd < 0)
		return -1;
	pool->child_client = pm_client_id(pool, fd);
	if (!pm_states_change_all(pool, pm_states_end_exclusive))
		return fd;
	close(fd);
	return -1;
}

static void before_fork(void)
{
	const int saved_errno = errno;
	struct poolmem *pool;

	pm_lock_enter();
	__atomic_add_fetch(&epoch, 1, __ATOMIC_SEQ_CST);
	pm_list_for_each(pool, &pm_handles, handles)
		pool->child_fd = make_child_client(pool);
	errno = saved_errno;
}

/* A child that gets no client of its own must still not keep its parent's alive. */
static void switch_client(struct poolmem *pool)
{
	struct poolmem_ioc_identify identify = {};

	if (!pm_client_check(pool))
		return;
	if (pool->child_fd < 0 || dup3(pool->child_fd, pool->fd, O_CLOEXEC) < 0) {
		close(pool->fd);
		pool->fd = -1;
		return;
	}
	pool->client = pool->child_client;
	pm_ioctl(pool->fd, IDENTIFY, &identify);
	pm_notify(pool, PM_EVENT_FORK_CHILD);
}

/* The program's own fork handlers have run meanwhile, so both descriptors are checked again. */
static void end_fork(bool is_child)
{
	struct poolmem *pool;

	pm_list_for_each(pool, &pm_handles, handles) {
		if (pool->child_fd >= 0 && pm_client_id(pool, pool->child_fd) != pool->child_client)
			pool->child_fd = -1;
		if (is_child)
			switch_client(pool);
		if (pool->child_fd >= 0)
			close(pool->child_fd);
	}
	__atomic_add_fetch(&epoch, 1, __ATOMIC_SEQ_CST);
	pm_lock_leave();
}

static void after_fork_in_parent(void)
{
	const int saved_errno = errno;

	end_fork(false);
	errno = saved_errno;
}

static void after_fork_in_child(void)
{
	const int saved_errno = errno;
	struct poolmem *pool;

	pm_list_for_each(pool, &pm_handles, handles)
		pool->has_inherited_loans = pm_lanes_forget(pool);
	pm_cache_forget_all();
	end_fork(true);

	/* The child has one thread, so the list needs no lock, and the hook may take it. */
	pm_list_for_each(pool, &pm_handles, handles) {
		/* Their states must not name lanes, whose numbers this process will use again. */
		if (pool->fd >= 0 && pool->has_inherited_loans)
			pm_states_change_all(pool, pm_states_share);
		if (pool->fd >= 0)
			continue;
		pm_notify(pool, PM_EVENT_DISCONNECT);
		if (!pool->is_inherited)
			pm_replace_mapping(pool);
		pm_handle_disconnect(pool);
	}
	errno = saved_errno;
}

/* Early, so that handlers which are registered later run outside these, and may use pools. */
static void __attribute__((constructor(101))) watch_forks(void)
{
	/*
	 * Our handlers allocate, so malloc()'s fork handlers must be registered before them.
	 * Some allocators only register theirs on first use.
	 */
	void *first = malloc(1);

	__asm__ volatile("" : : "r"(first));
	free(first);
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
