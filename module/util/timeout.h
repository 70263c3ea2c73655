/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_UTIL_TIMEOUT_H
#define POOLMEM_UTIL_TIMEOUT_H

#include "types.h"

static inline long poolmem_timeout_jiffies(s32 timeout_ms)
{
	if (timeout_ms < 0)
		return MAX_SCHEDULE_TIMEOUT;
	return min_t(unsigned long, msecs_to_jiffies(timeout_ms) + 1, LONG_MAX);
}

/*
 * Sleeps until @condition holds; for ever if @timeout_ms is negative. Gives 0,
 * -ETIMEDOUT or -ERESTARTNOHAND: like poll(), the call then goes on after a stop
 * or a freeze, but never after a signal handler.
 */
#define poolmem_wait_ms(queue, condition, timeout_ms) ({				\
	const long jiffies_ = poolmem_timeout_jiffies(timeout_ms);			\
	const long left_ = wait_event_interruptible_timeout(queue, condition, jiffies_);\
											\
	left_ < 0 ? -ERESTARTNOHAND : left_ ? 0 : -ETIMEDOUT;				\
})

#endif
