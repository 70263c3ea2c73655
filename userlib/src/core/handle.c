// SPDX-License-Identifier: MIT
/* Creating and destroying handles. */

#include <unistd.h>

#include "cache.h"
#include "client.h"
#include "hooks.h"
#include "mapping.h"
#include "states.h"

#define KNOWN_FLAGS (POOLMEM_CLASSIC | POOLMEM_NO_TRIM | POOLMEM_PREALLOCATE | \
		     POOLMEM_NO_CACHE | POOLMEM_NO_INHERIT)

static void index_classes(struct poolmem *pool)
{
	unsigned int class, cell = 0;

	for (class = 1; class <= POOLMEM_MAX_CLASS && pool->class_sizes[class]; class++)
		while (cell <= pm_size_cell(pool->class_sizes[class]))
			pool->class_of[cell++] = class;
	memset(pool->class_of + cell, PM_HUGE, sizeof(pool->class_of) - cell);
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

int pm_handle_set_up(struct poolmem *pool, const struct poolmem_options *options)
{
	struct poolmem_ioc_info info = { .class_sizes = (uintptr_t)pool->class_sizes };

	PM_UNCANCELLABLE;
	if (pm_ioctl(pool->fd, INFO, &info))
		return -1;
	if (!info.pool)
		return pm_fail(ENOTCONN);
	if (info.range > SIZE_MAX / 2)
		return pm_fail(EOVERFLOW);

	pool->id = info.pool;
	pool->client = info.client;
	pool->length = info.range;
	pool->cache_length = info.cache_length;
	pool->is_writable = !(info.client_flags & POOLMEM_CLIENT_READ_ONLY);
	pool->uses_caches = !(options->flags & POOLMEM_NO_CACHE);
	index_classes(pool);
	return pm_map_pool(pool, info.pool_flags & POOLMEM_POOL_PREALLOCATE) ?:
	       pm_states_init(pool);
}

void pm_handle_publish(struct poolmem *pool, const char *label)
{
	/* It cannot fail: the label was checked when the handle was made. */
	identify(pool, label);
	pm_lock_enter();
	pool->is_ready = true;
	pm_lock_leave();
}

/* Opening and listing share one lock hold, so a concurrent fork always knows the descriptor. */
struct poolmem *pm_handle_create(int invitation, const struct poolmem_options *options)
{
	struct poolmem *pool;

	if ((options->flags & ~KNOWN_FLAGS) || (options->mode & ~07777) ||
	    !pm_is_zero(options->spare, sizeof(options->spare)))
		return pm_fail_null(EINVAL);
	if (options->label && strlen(options->label) >= POOLMEM_LABEL_SIZE)
		return pm_fail_null(ENAMETOOLONG);
	pool = pm_calloc(1, sizeof(*pool));
	if (!pool)
		return NULL;
	pool->references = 1;
	pool->is_inherited = !(options->flags & POOLMEM_NO_INHERIT);

	pm_lock_enter();
	pool->fd = invitation >= 0 ? invitation : open(POOLMEM_DEVICE, O_RDWR | O_CLOEXEC);
	if (pool->fd >= 0)
		pm_list_add(&pm_handles, &pool->handles);
	pm_lock_leave();
	if (pool->fd >= 0)
		return pool;

	pm_free(pool);
	/* Callers take ENOENT to mean that the pool is missing; here the module is. */
	return pm_fail_null(errno == ENOENT ? ENXIO : errno);
}

void pm_handle_disconnect(struct poolmem *pool)
{
	pool->fd = -1;
	pool->uses_caches = false;
	pool->covered = 0;
	pool->cannot_cover = true;
	pool->hooks = NULL;
	pm_free(pool->tracker);
	pool->tracker = NULL;
}

struct poolmem *pm_handle_get(struct poolmem *pool)
{
	__atomic_add_fetch(&pool->references, 1, __ATOMIC_RELAXED);
	return pool;
}

void pm_handle_put(struct poolmem *pool)
{
	const int saved_errno = errno;

	if (__atomic_sub_fetch(&pool->references, 1, __ATOMIC_ACQ_REL))
		return;
	pm_unmap_pool(pool);
	pm_states_destroy(pool);
	pm_free(pool);
	errno = saved_errno;
}

void pm_handle_destroy(struct poolmem *pool, bool close_fd)
{
	const int saved_errno = errno;

	pm_lock_enter();
	pm_client_check(pool);
	pm_lock_leave();

	pm_notify(pool, PM_EVENT_CLOSE);
	pm_notify(pool, PM_EVENT_DISCONNECT);
	if (pm_handle_is_referenced(pool))
		pm_replace_mapping(pool);
	else
		pm_unmap_pool(pool);

	pm_lock_enter();
	pm_list_remove(&pool->handles);
	pm_cache_close_all(pool);
	if (close_fd && pool->fd >= 0)
		close(pool->fd);
	pm_lock_leave();

	pm_handle_disconnect(pool);
	pm_handle_put(pool);
	errno = saved_errno;
}

void poolmem_close(struct poolmem *pool)
{
	if (pool)
		pm_handle_destroy(pool, true);
}
