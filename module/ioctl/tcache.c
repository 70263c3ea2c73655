// SPDX-License-Identifier: GPL-2.0-only
/* The commands for thread caches. */

#include "ioctl/call.h"

static int on_cache(struct poolmem_call *call, int (*act)(struct poolmem_tcache_set *, u32))
{
	if (call->arg.cache.reserved || !call->arg.cache.cache)
		return -EINVAL;
	return act(&call->client->tcaches, call->arg.cache.cache);
}

int poolmem_ioctl_cache_create(struct poolmem_call *call)
{
	return on_cache(call, poolmem_tcache_create);
}

int poolmem_ioctl_cache_sync(struct poolmem_call *call)
{
	return on_cache(call, poolmem_tcache_sync);
}

int poolmem_ioctl_cache_destroy(struct poolmem_call *call)
{
	return on_cache(call, poolmem_tcache_destroy);
}
