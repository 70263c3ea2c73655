// SPDX-License-Identifier: MIT
/* Making and using up invitations. poolmem_accept() is in ../open.c. */

#include <unistd.h>

#include "hooks.h"
#include "invite.h"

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

/*
 * Returns the client's descriptor, with the invitation's number unless another thread takes
 * that first. dup3() would leave no such gap, but a sandbox need not allow it here.
 */
static int replace_invitation(int invitation, int client)
{
	int moved;

	close(invitation);
	moved = fcntl(client, F_DUPFD_CLOEXEC, invitation);
	if (moved == invitation) {
		close(client);
		return moved;
	}
	if (moved >= 0)
		close(moved);
	return client;
}

int pm_invitation_use(struct poolmem *pool)
{
	struct poolmem_ioc_plain request = {};
	int client;

	/* Under the lock, a concurrent fork sees one descriptor or the other. */
	pm_lock_enter();
	client = pm_ioctl(pool->fd, ACCEPT, &request);
	if (client >= 0)
		pool->fd = replace_invitation(pool->fd, client);
	pm_lock_leave();
	if (client >= 0)
		return 0;

	/* It is a client already, or the module is older. Coming through exec cleared its flag. */
	return errno == EISCONN || errno == ENOTTY ? fcntl(pool->fd, F_SETFD, FD_CLOEXEC) : -1;
}
