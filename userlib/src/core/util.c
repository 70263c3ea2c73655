// SPDX-License-Identifier: MIT
/* Small wrappers around libc. */

#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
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

/* sched_yield() would not let a thread of lower priority run. */
void pm_pause(void)
{
	const struct timespec pause = { .tv_nsec = 20000 };

	PM_UNCANCELLABLE;
	nanosleep(&pause, NULL);
}

#ifdef PM_SHARED
/* libpoolmem.so is linked with -z nodelete. */
bool pm_is_in_plugin(void)
{
	return false;
}
#else
/* The linker defines this at the ELF header of the object that it puts the library in. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

bool pm_is_in_plugin(void)
{
	return (uintptr_t)&own_header + own_header.e_phoff != getauxval(AT_PHDR);
}
#endif

void pm_close_quietly(int fd)
{
	const int saved_errno = errno;

	PM_UNCANCELLABLE;
	close(fd);
	errno = saved_errno;
}
