// SPDX-License-Identifier: MIT
/*
 * Opening a pool or accepting an invitation. This is the only file that knows both the core
 * and debug/, so it is also what pulls debug/ into a statically linked program.
 */

#include "core/attach.h"
#include "debug/debug.h"

static const struct poolmem_options default_options;

/* @is_private: no other client can exist yet. */
static int finish(struct poolmem *pool, const struct poolmem_options *options, bool is_private)
{
	PM_UNCANCELLABLE;
	if (pm_handle_set_up(pool, options) || pm_debug_open(pool, is_private))
		return -1;
	pm_handle_publish(pool);
	return 0;
}

static bool is_valid_open(const char *path, int flags)
{
	const int access = flags & ~(O_CREAT | O_EXCL | O_CLOEXEC);

	if ((flags & O_EXCL) && !(flags & O_CREAT))
		return false;
	return access == O_RDWR || (access == O_RDONLY && path);
}

struct poolmem *poolmem_open(const char *path, int flags, const struct poolmem_options *options)
{
	struct poolmem_options chosen = options ? *options : default_options;
	struct poolmem *pool;

	if (!is_valid_open(path, flags))
		return pm_fail_null(EINVAL);
	if (!chosen.range && !chosen.budget && !(chosen.flags & POOLMEM_PREALLOCATE))
		chosen.range = pm_debug_default_range();

	pool = pm_handle_create(-1, &chosen);
	if (pool && (pm_attach(pool, path, flags, &chosen) || finish(pool, &chosen, !path))) {
		pm_handle_destroy(pool, true);
		return NULL;
	}
	return pool;
}

/* An invitation that came through exec has lost its close-on-exec flag, so set it again. */
struct poolmem *poolmem_accept(int invitation, const struct poolmem_options *options)
{
	struct poolmem *pool;

	options = options ?: &default_options;
	pool = invitation >= 0 ? pm_handle_create(invitation, options) : pm_fail_null(EBADF);
	if (pool && (finish(pool, options, false) || fcntl(invitation, F_SETFD, FD_CLOEXEC))) {
		pm_handle_destroy(pool, false);
		return NULL;
	}
	return pool;
}
