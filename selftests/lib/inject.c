// SPDX-License-Identifier: GPL-2.0-only

#include <sys/rseq.h>
#include <sys/syscall.h>

#include "inject.h"

#define FAULTS(path) "/sys/kernel/debug/fail" path

bool injection_enable(void)
{
	if (!in_test_vm() || access(FAULTS("slab"), F_OK))
		return false;

	knob_set(FAULTS("slab/ignore-gfp-wait"), "N");
	knob_set(FAULTS("slab/verbose"), "0");
	knob_set(FAULTS("_page_alloc/ignore-gfp-wait"), "N");
	knob_set(FAULTS("_page_alloc/ignore-gfp-highmem"), "N");
	knob_set(FAULTS("_page_alloc/min-order"), "0");
	knob_set(FAULTS("_page_alloc/verbose"), "0");
	knob_set(FAULTS("_usercopy/verbose"), "0");
	return true;
}

/*
 * The kernel writes to this area whenever the thread is scheduled. After a fork that
 * takes a new page, and if the injected fault lands there the process gets SIGSEGV.
 */
static void unregister_rseq(void)
{
	struct rseq *area = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);
	const unsigned int length = __rseq_size > 32 ? __rseq_size : 32;

	if (__rseq_size && (int)area->cpu_id >= 0)
		require(!syscall(SYS_rseq, area, length, RSEQ_FLAG_UNREGISTER, RSEQ_SIG));
}

int injection_open(void)
{
	const int injector = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);

	require(injector >= 0);
	unregister_rseq();
	return injector;
}

void injection_arm(int injector, unsigned int nth)
{
	char text[12];

	require(write(injector, text, sprintf(text, "%u", nth)) > 0);
}

/* The read makes a user copy itself, so it can be what uses up the count. */
bool injection_disarm(int injector)
{
	const int saved_errno = errno;
	char left[12];
	const bool was_injected = pread(injector, left, sizeof(left), 0) > 0 && left[0] == '0';

	while (!was_injected && write(injector, "0", 1) < 0)
		require(errno == EFAULT);
	errno = saved_errno;
	return was_injected;
}
