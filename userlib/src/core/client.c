// SPDX-License-Identifier: MIT
/* Checking that a descriptor still refers to the same client. */

#include "client.h"

/*
 * fstat() would not do: invited and forked clients share one inode with every eventfd and epoll
 * descriptor, and sandboxes do not allow the call. INFO changes nothing, other files refuse it,
 * and the kernel hands out client ids in a cycle of 2^31.
 */
uint64_t pm_client_id(const struct poolmem *pool, int fd)
{
	struct poolmem_ioc_info info = {};
	const int saved_errno = errno;
	const bool is_of_pool = fd >= 0 && !pm_ioctl(fd, INFO, &info) && info.pool == pool->id;

	errno = saved_errno;
	return is_of_pool ? info.client : 0;
}

bool pm_client_check(struct poolmem *pool)
{
	if (pool->is_ready && pm_client_id(pool, pool->fd) != pool->client)
		store_relaxed(&pool->fd, -1);
	return pool->fd >= 0;
}
