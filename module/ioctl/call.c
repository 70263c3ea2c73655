// SPDX-License-Identifier: GPL-2.0-only
/* What the commands share: replying, and restarting a wait. */

#include "ioctl/call.h"

#include "pool/charge.h"

int poolmem_call_copy_out(u64 address, const void *data, size_t size)
{
	return size && copy_to_user(u64_to_user_ptr(address), data, size) ? -EFAULT : 0;
}

int poolmem_call_reply(const struct poolmem_call *call)
{
	return copy_to_user(call->user, &call->arg, call->size) ? -EFAULT : 0;
}

/* A wait that is restarted reads its argument again, and must find only the time that is left. */
int poolmem_call_run_timed(struct poolmem_call *call, int (*run)(struct poolmem_call *),
			   s32 *timeout_ms)
{
	const u64 began = *timeout_ms > 0 ? ktime_get_ns() : 0;
	const int err = run(call);

	if (err != -ERESTARTNOHAND || *timeout_ms <= 0)
		return err;
	*timeout_ms = poolmem_charge_time_left(*timeout_ms, began) ?: 1;
	return poolmem_call_reply(call) ? -EINTR : err;
}
