// SPDX-License-Identifier: GPL-2.0-only
/* Allocating, freeing, retaining and linking buffers. */

#include "ioctl/call.h"
#include "ipc/seal.h"
#include "pool/alloc.h"
#include "pool/join.h"
#include "pool/resize.h"
#include "pool/teardown.h"
#include "ref/hold.h"
#include "tcache/recall.h"
#include "util/vector.h"

static int check_alloc(const struct poolmem_ioc_alloc *alloc)
{
	if (!alloc->bytes || alloc->count > POOLMEM_MAX_BATCH ||
	    (!alloc->count && alloc->offsets) || alloc->alignment > POOLMEM_MAX_ALIGNMENT ||
	    (alloc->alignment && !is_power_of_2(alloc->alignment)))
		return -EINVAL;
	if ((alloc->flags & POOLMEM_ALLOC_REFILL) &&
	    (alloc->flags != POOLMEM_ALLOC_REFILL || alloc->count || alloc->alignment ||
	     !alloc->cache))
		return -EINVAL;
	return 0;
}

/* Any size past every budget fails alike, and this one cannot overflow in a batch. */
static u64 cap_size(u64 bytes)
{
	return min_t(u64, bytes, POOLMEM_MAX_BUDGET + 1);
}

static int attach_by_default(struct poolmem_client *client)
{
	static const struct poolmem_ioc_attach defaults;
	int err = poolmem_client_pool(client) ? 0 : poolmem_client_attach(client, &defaults);

	if (err && err != -EISCONN)
		return err;
	return client->read_only ? -EACCES : 0;
}

static int alloc_and_reply(struct poolmem_call *call, u64 *offsets, unsigned int count)
{
	struct poolmem_ioc_alloc *alloc = &call->arg.alloc;
	struct poolmem_client *client = call->client;
	struct poolmem_shape shape;
	int err;

	shape = poolmem_classes_shape(&client->pool->heap.classes, cap_size(alloc->bytes),
				      alloc->alignment);
	err = poolmem_alloc_buffers(client, alloc, &shape, offsets, count);
	if (err)
		return poolmem_client_note_result(client, count * shape.size, err);

	alloc->offset = offsets[0];
	alloc->usable = shape.size;
	alloc->extent = poolmem_space_extent(&client->pool->heap.space);
	err = poolmem_call_copy_out(alloc->offsets, offsets, alloc->count * sizeof(*offsets)) ?:
	      poolmem_call_reply(call);
	if (err)
		poolmem_alloc_release(client, 0, offsets, count);
	return err;
}

static int allocate(struct poolmem_call *call)
{
	const unsigned int count = call->arg.alloc.count;
	int err = check_alloc(&call->arg.alloc);
	u64 one, *offsets;

	if (!err && call->arg.alloc.cache && !poolmem_client_pool(call->client))
		err = -EINVAL;
	err = err ?: attach_by_default(call->client);
	if (err)
		return err;
	if (!count)
		return alloc_and_reply(call, &one, 1);

	offsets = kvmalloc_array(count, sizeof(*offsets), GFP_KERNEL_ACCOUNT);
	if (!offsets)
		return -ENOMEM;
	err = alloc_and_reply(call, offsets, count);
	kvfree(offsets);
	return err;
}

int poolmem_ioctl_alloc(struct poolmem_call *call)
{
	return poolmem_call_run_timed(call, allocate, &call->arg.alloc.timeout_ms);
}

int poolmem_ioctl_free(struct poolmem_call *call)
{
	const struct poolmem_ioc_free *request = &call->arg.free;
	u64 *offsets;
	int ret;

	if (request->count > POOLMEM_MAX_BATCH || (request->count && request->flags))
		return -EINVAL;
	if (request->flags & POOLMEM_FREE_TO_CACHE)
		return poolmem_tcache_put(&call->client->tcaches, request->cache, request->offset);
	if (!request->count) {
		ret = poolmem_alloc_release(call->client, request->cache, &request->offset, 1);
		return min(ret, 0);
	}

	offsets = vmemdup_user(u64_to_user_ptr(request->offset),
			       request->count * sizeof(*offsets));
	if (IS_ERR(offsets))
		return PTR_ERR(offsets);
	ret = poolmem_alloc_release(call->client, request->cache, offsets, request->count);
	kvfree(offsets);
	return ret;
}

int poolmem_ioctl_free_all(struct poolmem_call *call)
{
	return poolmem_teardown_free_all(call->client);
}

static int reach_buffer(struct poolmem_call *call, bool retain)
{
	struct poolmem_ioc_buffer *request = &call->arg.buffer;
	struct poolmem_client *client = call->client;
	struct poolmem_batch batch = { .refs = &client->pool->refs };
	struct poolmem_buffer *buffer;
	int err = -EINVAL;

	mutex_lock(&client->holder.lock);
	buffer = poolmem_hold_reach(&batch, &client->holder, request->offset,
				    request->flags & POOLMEM_BUFFER_LINKED);
	if (buffer) {
		request->usable = poolmem_buffer_size(buffer);
		err = retain ? poolmem_hold_add(&batch, &client->holder, buffer, 1) : 0;
	}
	poolmem_batch_end(&batch);
	mutex_unlock(&client->holder.lock);
	return err;
}

int poolmem_ioctl_retain(struct poolmem_call *call)
{
	return reach_buffer(call, true);
}

int poolmem_ioctl_query(struct poolmem_call *call)
{
	return reach_buffer(call, false) ?: poolmem_call_reply(call);
}

int poolmem_ioctl_resize(struct poolmem_call *call)
{
	struct poolmem_ioc_resize *resize = &call->arg.resize;

	if (!resize->bytes)
		return -EINVAL;

	/* The reply comes first, since shrinking cannot be undone if it faults. */
	resize->usable = poolmem_resize_round(call->client->pool, cap_size(resize->bytes));
	return poolmem_call_reply(call) ?:
	       poolmem_resize(call->client, resize->offset, resize->usable);
}

int poolmem_ioctl_link(struct poolmem_call *call)
{
	const struct poolmem_ioc_link *link = &call->arg.link;
	struct poolmem_holder *holder = &call->client->holder;
	struct poolmem_pool *pool = call->client->pool;
	int err = poolmem_link_add(&pool->refs, holder, link->parent, link->child);

	if (err != -ELOOP && err != -ENOSPC)
		return err;

	/* The links in the way may be those of buffers that wait on a ring to be freed. */
	poolmem_recall_rings(&pool->tcaches);
	return poolmem_link_add(&pool->refs, holder, link->parent, link->child);
}

int poolmem_ioctl_held(struct poolmem_call *call)
{
	struct poolmem_ioc_held *held = &call->arg.held;
	struct poolmem_client *client = call->client;
	struct poolmem_vector list = {};
	struct poolmem_hold *hold;
	u64 *next = NULL;
	int err;

	poolmem_seal_client(&client->pool->channels, &client->holder, false);

	/* Room comes first, since a cgroup may make so large an allocation sleep for seconds. */
	mutex_lock(&client->holder.lock);
	held->count = client->holder.buffers;
	mutex_unlock(&client->holder.lock);
	if (held->count <= held->capacity)
		poolmem_vector_reserve(&list, array_size(held->count + held->count / 8,
							 sizeof(*next)));

	mutex_lock(&client->holder.lock);
	held->count = client->holder.buffers;
	if (held->count && held->count <= held->capacity)
		next = poolmem_vector_add(&list, array_size(held->count, sizeof(*next)));
	if (next) {
		list_for_each_entry(hold, &client->holder.holds, node) {
			*next++ = poolmem_buffer_offset(poolmem_hold_buffer(hold));
			cond_resched();
		}
	}
	mutex_unlock(&client->holder.lock);

	err = list.err ?: poolmem_call_copy_out(held->offsets, list.data, list.length) ?:
	      poolmem_call_reply(call);
	poolmem_vector_free(&list);
	return err;
}
