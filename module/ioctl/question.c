// SPDX-License-Identifier: GPL-2.0-only
/* What frameworks ask about a buffer. */

#include "ioctl/call.h"
#include "ipc/seal.h"
#include "ref/hold.h"

int poolmem_ioctl_locate(struct poolmem_call *call)
{
	struct poolmem_batch batch = { .refs = &call->client->pool->refs };
	struct poolmem_ioc_buffer *request = &call->arg.buffer;
	const struct poolmem_buffer *buffer = poolmem_buffer_locate(&batch, request->offset);

	if (buffer) {
		request->offset = poolmem_buffer_offset(buffer);
		request->usable = poolmem_buffer_size(buffer);
	}
	poolmem_batch_end(&batch);
	return buffer ? poolmem_call_reply(call) : -EINVAL;
}

static int is_sole(struct poolmem_client *client, u64 offset)
{
	struct poolmem_batch batch = { .refs = &client->pool->refs };
	struct poolmem_hold *hold;
	int ret = -EINVAL;

	mutex_lock(&client->holder.lock);
	hold = poolmem_hold_find(&batch, &client->holder, offset);
	if (hold)
		ret = hold->count == 1 && poolmem_hold_buffer(hold)->refs == 1;
	poolmem_batch_end(&batch);
	mutex_unlock(&client->holder.lock);
	return ret;
}

int poolmem_ioctl_is_sole(struct poolmem_call *call)
{
	struct poolmem_pool *pool = call->client->pool;
	const u64 offset = call->arg.buffer.offset;
	const int ret = is_sole(call->client, offset);

	if (ret)
		return ret;

	/* The other references may be a lane's pins, or have been freed onto a ring. */
	poolmem_seal_pinning(&pool->channels, offset);
	poolmem_recall_rings(&pool->tcaches);
	return is_sole(call->client, offset);
}
