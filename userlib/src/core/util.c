// SPDX-License-Identifier: MIT
/* Small wrappers around libc. */

#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "util.h"

int pm_disable_cancel(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

void pm_restore_cancel(const int *state)
{
	int before;

	pthread_setcancelstate(*state, &before);
}

uint64_t pm_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

void pm_close_quietly(int fd)
{
	const int saved_errno = errno;

	PM_UNCANCELLABLE;
	close(fd);
	errno = saved_errno;
}
