// SPDX-License-Identifier: MIT
/* Attaching a client to a pool: an anonymous one, or the one that a path names. */

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "attach.h"

#define DEFAULT_MODE	0600
#define RETRY_MS	10

/* The path may be a FIFO or a terminal. ATTACH refuses those, but opening must do no harm. */
#define KEY_FLAGS	(O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_LARGEFILE)

/* The caller's O_EXCL applies to the pool, not to the file, which an earlier run may have left. */
static int open_key(const char *path, int flags, mode_t mode)
{
	const int how = (flags & O_ACCMODE) | KEY_FLAGS;
	int key = open(path, how);

	if (key >= 0 || errno != ENOENT || !(flags & O_CREAT))
		return key;
	if ((flags & O_ACCMODE) != O_RDWR)
		return pm_fail(EACCES);

	key = open(path, how | O_CREAT | O_EXCL, mode ?: DEFAULT_MODE);
	if (key < 0)
		return errno == EEXIST ? open(path, how) : -1;
	if (!fchmod(key, mode ?: DEFAULT_MODE))
		return key;
	pm_close_quietly(key);
	return -1;
}

static int attach_once(int fd, const char *path, int flags, const struct poolmem_options *options)
{
	struct poolmem_ioc_attach request = {
		.flags = (flags & O_CREAT ? POOLMEM_ATTACH_CREATE : 0) |
			 (flags & O_EXCL ? POOLMEM_ATTACH_EXCLUSIVE : 0),
		.pool_flags = (options->flags & POOLMEM_CLASSIC ? POOLMEM_POOL_CLASSIC : 0) |
			      (options->flags & POOLMEM_NO_TRIM ? POOLMEM_POOL_NO_TRIM : 0) |
			      (options->flags & POOLMEM_PREALLOCATE ? POOLMEM_POOL_PREALLOCATE : 0),
		.arenas = options->arenas,
		.budget = options->budget,
		.range = options->range,
		.limit = options->limit,
		.guarantee = options->guarantee,
	};
	int ret;

	PM_UNCANCELLABLE;
	if (!path)
		return pm_ioctl(fd, ATTACH, &request);

	request.flags |= POOLMEM_ATTACH_NAMED;
	request.key = open_key(path, flags, options->mode);
	if (request.key < 0)
		return -1;
	ret = pm_ioctl(fd, ATTACH, &request);
	pm_close_quietly(request.key);
	return ret;
}

static void destroy_on_cancel(void *pool)
{
	pm_handle_destroy(pool, true);
}

static int pause_before_retry(struct poolmem *pool)
{
	const struct timespec pause = { .tv_nsec = RETRY_MS * 1000000L };
	int ret;

	pthread_cleanup_push(destroy_on_cancel, pool);
	ret = nanosleep(&pause, NULL);
	pthread_cleanup_pop(false);
	return ret;
}

/* Each attempt opens the path anew, since the file may be replaced meanwhile. */
int pm_attach(struct poolmem *pool, const char *path, int flags,
	      const struct poolmem_options *options)
{
	const uint64_t began = pm_now_ns();

	while (attach_once(pool->fd, path, flags, options)) {
		const int64_t waited_ms = (pm_now_ns() - began) / 1000000;

		if (errno != ENOENT || !options->wait_ms)
			return -1;
		if (options->wait_ms > 0 && waited_ms > options->wait_ms)
			return pm_fail(ETIMEDOUT);
		if (pause_before_retry(pool))
			return -1;
	}
	return 0;
}
