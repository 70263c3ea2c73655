// SPDX-License-Identifier: GPL-2.0-only
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base.h"

#define SPINS	2000

__thread struct task_struct shim_task;
const struct task_struct shim_process = { &shim_process, "hosted" };

int pid_vnr(const struct pid *pid)
{
	return getpid();
}

int num_online_cpus(void)
{
	return get_nprocs();
}

u64 shim_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

bool mutex_trylock(struct mutex *lock)
{
	if (pthread_mutex_trylock(&lock->mutex))
		return false;
	WRITE_ONCE(lock->owner, &shim_task);
	return true;
}

void mutex_lock(struct mutex *lock)
{
	unsigned int spin;

	for (spin = 0; spin < SPINS; spin++)
		if (!READ_ONCE(lock->owner) && mutex_trylock(lock))
			return;
	pthread_mutex_lock(&lock->mutex);
	WRITE_ONCE(lock->owner, &shim_task);
}

void mutex_unlock(struct mutex *lock)
{
	lockdep_assert_held(lock);
	WRITE_ONCE(lock->owner, NULL);
	pthread_mutex_unlock(&lock->mutex);
}

void wake_up(wait_queue_head_t *queue)
{
	atomic_inc_return(&queue->wakes);
	if (wq_has_sleeper(queue))
		syscall(SYS_futex, &queue->wakes, FUTEX_WAKE_PRIVATE, INT_MAX);
}

bool shim_sleep(wait_queue_head_t *queue, unsigned int wakes, unsigned long deadline)
{
	const long left = deadline - jiffies;
	const struct timespec timeout = { left / 1000, left % 1000 * 1000000 };

	/* Like the kernel, it starts no timer for a sleep without end. */
	if (left > 0)
		syscall(SYS_futex, &queue->wakes, FUTEX_WAIT_PRIVATE, wakes,
			left < INT_MAX ? &timeout : NULL);
	return left > 0;
}
