// SPDX-License-Identifier: GPL-2.0-only
/* The commands for lanes. */

#include "ioctl/call.h"
#include "ipc/join.h"
#include "ipc/loans.h"
#include "ipc/seal.h"

static int on_end(struct poolmem_call *call,
		  int (*act)(struct poolmem_call *call, struct poolmem_end *end))
{
	struct poolmem_end *end;
	int ret;

	end = poolmem_end_get(&call->client->pool->channels, call->arg.lane.channel);
	if (IS_ERR(end))
		return PTR_ERR(end);
	ret = act(call, end);
	poolmem_end_put(end);
	return ret;
}

static int join(struct poolmem_call *call, struct poolmem_end *end)
{
	struct poolmem_client *client = call->client;
	int fd;

	/* An installed descriptor cannot be taken back, so find a bad address first. */
	if (poolmem_call_reply(call))
		return -EFAULT;
	fd = poolmem_lane_join(&client->holder, end, &call->arg.lane);
	if (fd < 0 ? call->arg.lane.lane : poolmem_call_reply(call))
		poolmem_seal_one(&client->pool->channels, &client->holder, call->arg.lane.lane);
	return fd;
}

int poolmem_ioctl_lane_join(struct poolmem_call *call)
{
	return on_end(call, join);
}

static int bind_buffer(struct poolmem_call *call, struct poolmem_end *end)
{
	return poolmem_loans_bind(&call->client->holder, end, call->arg.lane.lane,
				  call->arg.lane.offset);
}

int poolmem_ioctl_lane_bind(struct poolmem_call *call)
{
	return on_end(call, bind_buffer);
}

static int wait_for_other_side(struct poolmem_call *call, struct poolmem_end *end)
{
	const struct poolmem_ioc_lane *request = &call->arg.lane;

	return request->lane ? poolmem_lane_wait(end, request->lane, request->timeout_ms) : -EINVAL;
}

static int wait_on_end(struct poolmem_call *call)
{
	return on_end(call, wait_for_other_side);
}

int poolmem_ioctl_lane_wait(struct poolmem_call *call)
{
	return poolmem_call_run_timed(call, wait_on_end, &call->arg.lane.timeout_ms);
}

static int wake_other_side(struct poolmem_call *call, struct poolmem_end *end)
{
	poolmem_lane_wake(end);
	return 0;
}

int poolmem_ioctl_lane_wake(struct poolmem_call *call)
{
	return on_end(call, wake_other_side);
}

int poolmem_ioctl_lane_seal(struct poolmem_call *call)
{
	poolmem_seal_one(&call->client->pool->channels, &call->client->holder, call->arg.lane.lane);
	return 0;
}
