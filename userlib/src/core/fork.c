// SPDX-License-Identifier: MIT
/*
 * Making a fork's child a client of its own.
 *
 * The FORK ioctl empties the caches and copies the references. It leaves the stacks with no
 * capacity, so every other thread's next call takes the slow path, and waits there in
 * pm_fork_wait() until the fork is over.
 */

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cache.h"
#include "fork.h"
#include "hooks.h"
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
	/* Sleep: sched_yield() would not let a thread of lower priority leave its cache. */
	const struct timespec pause = { .tv_nsec = 20000 };
	struct poolmem_ioc_plain request = {};
	int ret;

	PM_UNCANCELLABLE;
	while ((ret = pm_sized_ioctl(fd, command, &request, sizeof(request))) < 0 &&
	       errno == EAGAIN)
		nanosleep(&pause, NULL);
	return ret;
}

static int make_child_client(struct poolmem *pool)
{
	int fd;

	pm_notify(pool, PM_EVENT_FORK);
	fd = pm_with_caches_idle(pool->fd, POOLMEM_IOC_FORK);
	if (fd < 0 || !pm_states_change_all(pool, pm_states_share))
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
	LIST_FOREACH(pool, &pm_handles, handles)
		pool->child_fd = pool->is_ready ? make_child_client(pool) : -1;
	errno = saved_errno;
}

/* A child that could get no client of its own must still not keep its parent's alive. */
static void become_child(struct poolmem *pool)
{
	struct poolmem_ioc_identify identify = {};

	pm_cache_forget_all(pool);
	if (pool->is_ready)
		pm_notify(pool, PM_EVENT_FORK_CHILD);
	if (pool->child_fd >= 0 && dup3(pool->child_fd, pool->fd, O_CLOEXEC) >= 0) {
		pm_ioctl(pool->fd, IDENTIFY, &identify);
	} else if (pool->fd >= 0) {
		close(pool->fd);
		pool->fd = -1;
	}
}

static void end_fork(bool is_child)
{
	const int saved_errno = errno;
	struct poolmem *pool;

	LIST_FOREACH(pool, &pm_handles, handles) {
		if (is_child)
			become_child(pool);
		if (pool->child_fd >= 0)
			close(pool->child_fd);
	}
	__atomic_add_fetch(&epoch, 1, __ATOMIC_SEQ_CST);
	pm_lock_leave();
	errno = saved_errno;
}

static void after_fork_in_parent(void)
{
	end_fork(false);
}

static void after_fork_in_child(void)
{
	end_fork(true);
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
