/* SPDX-License-Identifier: MIT */
#ifndef PM_HOOKS_H
#define PM_HOOKS_H

/*
 * The core's only way into the leak detector and the sanitizer support.
 *
 * A handle that has hooks never enables the fast paths, so only the slow paths test for them.
 * They report a new reference after taking it, and a dropped one before dropping it, because
 * another thread may get the same buffer at once. Hooks keep errno unless they fail.
 */

#include "handle.h"

#pragma GCC visibility push(hidden)

enum pm_event {
	PM_EVENT_REPORT,	/* usage is about to be read, or free memory trimmed */
	PM_EVENT_WAIT,		/* the program may wait for memory other than by allocating */
	PM_EVENT_SHARE,		/* the pool may get another client */
	PM_EVENT_FORK,		/* likewise, through fork(); the lock is held */
	PM_EVENT_FORK_CHILD,	/* this is now the child; the lock is held */
	PM_EVENT_FREE_ALL,
	PM_EVENT_CLOSE,
	PM_EVENT_DISCONNECT,	/* the last event: the handle is closing, or has no client */
};

struct pm_hooks {
	/* Called in place of pm_alloc_buffers(). */
	int (*alloc)(struct poolmem *pool, size_t size, void **buffers, size_t count,
		     const struct poolmem_alloc_options *options, const void *caller);

	/* Called in place of a SEND ioctl that moves the references in @m. */
	int (*send)(struct poolmem *pool, struct poolmem_ioc_transfer *request,
		    const struct poolmem_message *m);

	/*
	 * The client got a reference other than by allocating. At least @length bytes are in use.
	 * @state is the buffer's previous state, and @verb names the operation in leak reports.
	 */
	void (*gain)(struct poolmem *pool, void *buffer, size_t length, unsigned int state,
		     const char *verb, const void *caller);

	/* A free. If @may_defer, the hook can return true and free the buffer itself, later. */
	bool (*drop)(struct poolmem *pool, void *buffer, bool may_defer);

	/* A realloc that fits in place. Returns false if the buffer must move all the same. */
	bool (*resize)(struct poolmem *pool, void *buffer, size_t size);

	/* How many bytes of a held buffer the program may touch; 0 means all. */
	size_t (*usable_size)(const struct poolmem *pool, const void *buffer);

	/* The program may now read another client's buffer: at @address, or anywhere if NULL. */
	void (*expose)(const struct poolmem *pool, void *address);

	void (*notify)(const struct poolmem *pool, enum pm_event event);
};

static inline void pm_expose(const struct poolmem *pool, void *address)
{
	if (pool->hooks)
		pool->hooks->expose(pool, address);
}

static inline void pm_notify(const struct poolmem *pool, enum pm_event event)
{
	if (pool->hooks)
		pool->hooks->notify(pool, event);
}

#pragma GCC visibility pop

#endif
