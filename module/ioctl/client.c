// SPDX-License-Identifier: GPL-2.0-only
/* Joining a pool, and describing the client. */

#include "ioctl/call.h"
#include "os/system.h"
#include "pool/join.h"
#include "pool/teardown.h"

static bool is_valid_account(u64 limit, u64 guarantee)
{
	return !limit || guarantee <= limit;
}

static int write_class_sizes(const struct poolmem_pool *pool, u64 address)
{
	u32 sizes[POOLMEM_MAX_CLASS + 1] = {};
	unsigned int class;

	for (class = 1; pool && class <= pool->heap.classes.last; class++)
		sizes[class] = pool->heap.classes.class[class].size;
	return poolmem_call_copy_out(address, sizes, sizeof(sizes));
}

int poolmem_ioctl_info(struct poolmem_call *call)
{
	const struct poolmem_pool *pool = poolmem_client_pool(call->client);
	struct poolmem_ioc_info *info = &call->arg.info;

	*info = (struct poolmem_ioc_info){
		.size = info->size,
		.class_sizes = info->class_sizes,
		.features = poolmem_system_features(),
		.commands = BIT_ULL(POOLMEM_COMMANDS) - 1,
	};
	if (pool) {
		info->pool = poolmem_pool_id(pool);
		info->client = call->client->holder.id;
		info->range = poolmem_space_range(&pool->heap.space);
		info->pool_flags = pool->flags;
		info->client_flags = call->client->read_only ? POOLMEM_CLIENT_READ_ONLY : 0;
		info->cache_length = pool->tcaches.area_length;
	}
	return (info->class_sizes ? write_class_sizes(pool, info->class_sizes) : 0) ?:
	       poolmem_call_reply(call);
}

int poolmem_ioctl_attach(struct poolmem_call *call)
{
	const u32 known = POOLMEM_POOL_CLASSIC | POOLMEM_POOL_NO_TRIM | POOLMEM_POOL_PREALLOCATE;
	const struct poolmem_ioc_attach *attach = &call->arg.attach;

	if (attach->reserved || (attach->pool_flags & ~known) ||
	    ((attach->flags & POOLMEM_ATTACH_EXCLUSIVE) &&
	     !(attach->flags & POOLMEM_ATTACH_CREATE)))
		return -EINVAL;
	if (attach->arenas > POOLMEM_MAX_ARENAS || attach->budget > POOLMEM_MAX_BUDGET ||
	    attach->range > POOLMEM_MAX_RANGE ||
	    (attach->range && attach->range < attach->budget) ||
	    !is_valid_account(attach->limit, attach->guarantee))
		return -EINVAL;
	return poolmem_client_attach(call->client, attach);
}

int poolmem_ioctl_identify(struct poolmem_call *call)
{
	const struct poolmem_ioc_identify *identify = &call->arg.identify;

	if (!poolmem_is_terminated(identify->label, sizeof(identify->label)))
		return -ENAMETOOLONG;
	poolmem_client_identify(call->client,
				identify->flags & POOLMEM_IDENTIFY_LABEL ? identify->label : NULL);
	return 0;
}

/* @client may be an ERR_PTR(). */
static int install_or_close(const struct poolmem_call *call, struct poolmem_client *client)
{
	int fd;

	if (IS_ERR(client))
		return PTR_ERR(client);
	fd = call->install(client);
	if (fd < 0)
		poolmem_teardown_close(client, false);
	return fd;
}

int poolmem_ioctl_invite(struct poolmem_call *call)
{
	const struct poolmem_ioc_invite *invite = &call->arg.invite;
	const bool read_only = invite->flags & POOLMEM_CLIENT_READ_ONLY;

	if (!is_valid_account(invite->limit, invite->guarantee))
		return -EINVAL;
	return install_or_close(call, poolmem_client_invite(call->client, read_only, invite->limit,
							    invite->guarantee));
}

/* Only an invitation can bring this here with success, and it then makes the descriptor. */
int poolmem_ioctl_accept(struct poolmem_call *call)
{
	return poolmem_client_accept(call->client);
}

int poolmem_ioctl_fork(struct poolmem_call *call)
{
	return install_or_close(call, poolmem_client_fork(call->client));
}
