// SPDX-License-Identifier: MIT
/* Creating invitations. poolmem_accept() is in ../open.c. */

#include "hooks.h"

int poolmem_invite(struct poolmem *pool, int flags, const struct poolmem_invite_options *options)
{
	const int access = flags & ~O_CLOEXEC;
	struct poolmem_ioc_invite request = {
		.flags = access == O_RDONLY ? POOLMEM_CLIENT_READ_ONLY : 0,
		.limit = options ? options->limit : 0,
		.guarantee = options ? options->guarantee : 0,
	};

	if ((access != O_RDONLY && access != O_RDWR) ||
	    (options && !pm_is_zero(options->spare, sizeof(options->spare))))
		return pm_fail(EINVAL);
	if (access == O_RDWR && !pool->is_writable)
		return pm_fail(EACCES);
	pm_notify(pool, PM_EVENT_SHARE);
	return pm_ioctl(pool->fd, INVITE, &request);
}
