// SPDX-License-Identifier: MIT
/* Making and ending handles. */

#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "attach.h"
#include "cache.h"
#include "inspect.h"
#include "leaks.h"
#include "states.h"

#define LOOK_EVERY_MS 10
#define KNOWN_FLAGS (POOLMEM_CLASSIC | POOLMEM_NO_TRIM | POOLMEM_PREALLOCATE | POOLMEM_NO_CACHE)

struct pm_handles pm_handles;

static const struct poolmem_options default_options;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int holders_cancel_state;

int pm_disable_cancel(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

void pm_restore_cancel(const int *state)
{
	int before;

	pthread_setcancelstate(*state, &before);
}

/* close() is a cancellation point, and is called under the lock. */
void pm_lock_enter(void)
{
	const int state = pm_disable_cancel();

	pthread_mutex_lock(&lock);
	holders_cancel_state = state;
}

void pm_lock_leave(void)
{
	const int state = holders_cancel_state;

	pthread_mutex_unlock(&lock);
	pm_restore_cancel(&state);
}

uint64_t pm_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

void pm_close_quietly(int fd)
{
	const int saved_errno = errno;

	PM_UNCANCELLABLE;
	close(fd);
	errno = saved_errno;
}

/* Without huge pages the kernel would not align it, and aligned buffers depend on that. */
static int map_pool(struct poolmem *pool, bool populate)
{
	const size_t slack = POOLMEM_MAX_ALIGNMENT;
	char *room = mmap(NULL, pool->length + slack, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	size_t before;

	if (room == MAP_FAILED)
		return -1;

	before = -(uintptr_t)room % slack;
	if (before)
		munmap(room, before);
	munmap(room + before + pool->length, slack - before);
	pool->base = mmap(room + before, pool->length,
			  PROT_READ | (pool->is_writable ? PROT_WRITE : 0),
			  MAP_SHARED | MAP_FIXED | (populate ? MAP_POPULATE : 0), pool->fd, 0);
	if (pool->base != MAP_FAILED)
		return 0;
	pool->base = room + before;
	return -1;
}

static void index_classes(struct poolmem *pool)
{
	unsigned int class, cell = 0;

	for (class = 1; class <= POOLMEM_MAX_CLASS && pool->class_sizes[class]; class++)
		while (cell <= pm_size_cell(pool->class_sizes[class]))
			pool->class_of[cell++] = class;
}

static int identify(const struct poolmem *pool, const char *label)
{
	struct poolmem_ioc_identify request = { .flags = label ? POOLMEM_IDENTIFY_LABEL : 0 };

	if (label && !memccpy(request.label, label, '\0', sizeof(request.label)))
		return pm_fail(ENAMETOOLONG);
	return pm_ioctl(pool->fd, IDENTIFY, &request);
}

int poolmem_set_label(struct poolmem *pool, const char *label)
{
	return identify(pool, label ?: "");
}

static int set_up(struct poolmem *pool, const struct poolmem_options *options, bool is_private)
{
	struct poolmem_ioc_info info = { .class_sizes = (uintptr_t)pool->class_sizes };

	PM_UNCANCELLABLE;
	if (pm_ioctl(pool->fd, INFO, &info))
		return -1;
	if (!info.pool)
		return pm_fail(ENOTCONN);
	if (info.range > SIZE_MAX / 2)
		return pm_fail(EOVERFLOW);

	pool->length = info.range;
	pool->cache_length = info.cache_length;
	pool->is_writable = !(info.client_flags & POOLMEM_CLIENT_READ_ONLY);
	pool->uses_caches = !(options->flags & POOLMEM_NO_CACHE);
	index_classes(pool);
	if (map_pool(pool, info.pool_flags & POOLMEM_POOL_PREALLOCATE) || pm_states_init(pool) ||
	    identify(pool, options->label) || pm_inspect_open(pool, info.pool, is_private))
		return -1;

	pm_lock_enter();
	pool->is_ready = true;
	pm_lock_leave();
	return 0;
}

/* It is on the list from the moment that it has a descriptor, so that no fork can leak that. */
static struct poolmem *create(int invitation, const struct poolmem_options *options)
{
	struct poolmem *pool;

	if ((options->flags & ~KNOWN_FLAGS) || (options->mode & ~07777) ||
	    !pm_is_zero(options->spare, sizeof(options->spare)))
		return pm_fail_null(EINVAL);
	if (options->label && strlen(options->label) >= POOLMEM_LABEL_SIZE)
		return pm_fail_null(ENAMETOOLONG);
	pool = calloc(1, sizeof(*pool));
	if (!pool)
		return NULL;

	pm_lock_enter();
	pool->fd = invitation >= 0 ? invitation : open(POOLMEM_DEVICE, O_RDWR | O_CLOEXEC);
	if (pool->fd >= 0)
		LIST_INSERT_HEAD(&pm_handles, pool, handles);
	pm_lock_leave();
	if (pool->fd >= 0)
		return pool;

	free(pool);
	/* ENOENT would say that the pool is missing, when it is the module. */
	return pm_fail_null(errno == ENOENT ? ENXIO : errno);
}

static void destroy(struct poolmem *pool, bool close_fd)
{
	const int saved_errno = errno;

	if (pool->inspector) {
		pm_leaks_report_at_close(pool);
		pm_inspect_close(pool);
	}
	if (pool->base)
		munmap(pool->base, pool->length);
	pm_lock_enter();
	LIST_REMOVE(pool, handles);
	pm_cache_close_all(pool);
	if (close_fd && pool->fd >= 0)
		close(pool->fd);
	pm_lock_leave();
	pm_states_destroy(pool);
	free(pool);
	errno = saved_errno;
}

static bool is_valid_open(const char *path, int flags)
{
	const int access = flags & ~(O_CREAT | O_EXCL | O_CLOEXEC);

	if ((flags & O_EXCL) && !(flags & O_CREAT))
		return false;
	return access == O_RDWR || (access == O_RDONLY && path);
}

static void abandon(void *pool)
{
	destroy(pool, true);
}

static int pause_between_looks(struct poolmem *pool)
{
	const struct timespec pause = { .tv_nsec = LOOK_EVERY_MS * 1000000L };
	int ret;

	pthread_cleanup_push(abandon, pool);
	ret = nanosleep(&pause, NULL);
	pthread_cleanup_pop(false);
	return ret;
}

/* Each look opens the path anew, since the file may be replaced meanwhile. */
static int attach_in_time(struct poolmem *pool, const char *path, int flags,
			  const struct poolmem_options *options)
{
	const uint64_t began = pm_now_ns();

	while (pm_attach(pool->fd, path, flags, options)) {
		const int64_t waited_ms = (pm_now_ns() - began) / 1000000;

		if (errno != ENOENT || !options->wait_ms)
			return -1;
		if (options->wait_ms > 0 && waited_ms > options->wait_ms)
			return pm_fail(ETIMEDOUT);
		if (pause_between_looks(pool))
			return -1;
	}
	return 0;
}

struct poolmem *poolmem_open(const char *path, int flags, const struct poolmem_options *options)
{
	struct poolmem *pool;

	options = options ?: &default_options;
	pool = is_valid_open(path, flags) ? create(-1, options) : pm_fail_null(EINVAL);
	if (pool && (attach_in_time(pool, path, flags, options) || set_up(pool, options, !path))) {
		destroy(pool, true);
		return NULL;
	}
	return pool;
}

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
	if (pool->inspector)
		pm_inspect_share(pool);
	return pm_ioctl(pool->fd, INVITE, &request);
}

/* An inherited invitation has lost its close-on-exec flag, and a client must have that. */
struct poolmem *poolmem_accept(int invitation, const struct poolmem_options *options)
{
	struct poolmem *pool;

	options = options ?: &default_options;
	pool = invitation >= 0 ? create(invitation, options) : pm_fail_null(EBADF);
	if (pool && (set_up(pool, options, false) || fcntl(invitation, F_SETFD, FD_CLOEXEC))) {
		destroy(pool, false);
		return NULL;
	}
	return pool;
}

void poolmem_close(struct poolmem *pool)
{
	if (pool)
		destroy(pool, true);
}
