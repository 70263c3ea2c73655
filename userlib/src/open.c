// SPDX-License-Identifier: MIT
/*
 * Opening a pool or accepting an invitation. This is the only file that knows both the core
 * and debug/, so it is also what pulls debug/ into a statically linked program.
 */

#include "core/attach.h"
#include "core/invite.h"
#include "debug/debug.h"

static const struct poolmem_options default_options;

/* The creator of an anonymous pool knows that no other client exists yet. */
enum entry { AS_CREATOR, BY_PATH, BY_INVITATION };

/* Using an invitation up cannot be undone, so it is the last step that can fail. */
static int finish(struct poolmem *pool, const struct poolmem_options *options, enum entry entry)
{
	PM_UNCANCELLABLE;
	if (pm_handle_set_up(pool, options) || pm_debug_open(pool, entry == AS_CREATOR) ||
	    (entry == BY_INVITATION && pm_invitation_use(pool)))
		return -1;
	pm_handle_publish(pool, options->label);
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
	if (pool && (pm_attach(pool, path, flags, &chosen) ||
		     finish(pool, &chosen, path ? BY_PATH : AS_CREATOR))) {
		pm_handle_destroy(pool, true);
		return NULL;
	}
	return pool;
}

struct poolmem *poolmem_accept(int invitation, const struct poolmem_options *options)
{
	struct poolmem *pool;

	options = options ?: &default_options;
	pool = invitation >= 0 ? pm_handle_create(invitation, options) : pm_fail_null(EBADF);
	if (pool && finish(pool, options, BY_INVITATION)) {
		pm_handle_destroy(pool, false);
		return NULL;
	}
	return pool;
}
