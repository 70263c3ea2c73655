// SPDX-License-Identifier: GPL-2.0-only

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

int injection_open(void)
{
	const int injector = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);

	require(injector >= 0);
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
