// SPDX-License-Identifier: MIT
/* The hooks that the core calls, and the decision to install them. */

#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "../core/alloc.h"
#include "../core/hooks.h"
#include "debug.h"
#include "environment.h"
#include "leaks.h"
#include "poison.h"
#include "quarantine.h"
#include "tracker.h"

#define REDZONE		32
#define DIRECT_IO_BLOCK	4096
#define MEMCHECK_RANGE	(UINT64_C(16) << 30)

/* Adds a red zone. A multiple of the block size is promised that alignment, so it stays one. */
static size_t pad(const struct poolmem *pool, size_t size)
{
	if (!pool->tracker->pads || !size || size > pool->length)
		return size;
	return size + (size % DIRECT_IO_BLOCK ? REDZONE : DIRECT_IO_BLOCK);
}

/* Before failing or waiting, give up the quarantine, and then the red zone. */
static int alloc_padded(struct poolmem *pool, size_t size, void **buffers, size_t count,
			const struct poolmem_alloc_options *options)
{
	struct poolmem_alloc_options at_once = *options;
	const size_t padded = pad(pool, size);
	int ret;

	at_once.timeout_ms = 0;
	do {
		ret = pm_alloc_buffers(pool, padded, buffers, count, &at_once);
		if (ret >= 0 || errno != ENOMEM)
			return ret;
	} while (pm_quarantine_end(pool));
	return pm_alloc_buffers(pool, size, buffers, count, options);
}

static int on_alloc(struct poolmem *pool, size_t size, void **buffers, size_t count,
		    const struct poolmem_alloc_options *options, const void *caller)
{
	const int ret = pool->tracker->poisons ?
				alloc_padded(pool, size, buffers, count, options) :
				pm_alloc_buffers(pool, size, buffers, count, options);

	for (size_t i = 0; ret >= 0 && i < MAX(count, 1); i++)
		pm_tracker_begin(pool, buffers[i], size, "allocated", caller);
	return ret;
}

/* A buffer that is not sent gets its record back, with its call stack and its age. */
static int on_send(struct poolmem *pool, struct poolmem_ioc_transfer *request,
		   const struct poolmem_message *m)
{
	struct pm_held *lost[PM_STRIDE];
	const int count = request->count;
	int sent, saved_errno;

	for (int i = 0; i < count; i++)
		lost[i] = m[i].buffer ? pm_tracker_lose(pool, m[i].buffer) : NULL;
	sent = pm_ioctl(pool->fd, SEND, request);
	saved_errno = errno;
	for (int i = 0; i < count; i++) {
		if (i < sent)
			free(lost[i]);
		else if (m[i].buffer)
			pm_tracker_regain(pool, m[i].buffer, lost[i]);
	}
	errno = saved_errno;
	return sent;
}

static bool on_drop(struct poolmem *pool, void *buffer, bool may_defer)
{
	struct pm_held *lost = pm_tracker_lose(pool, buffer);
	const bool quarantined = may_defer && lost && pm_quarantine_add(pool, lost->buffer);

	free(lost);
	return quarantined;
}

/* Needs the lock. */
static void end_privacy(const struct poolmem *pool)
{
	pool->tracker->is_private = false;
	pm_quarantine_end_locked(pool);
}

static void on_event(const struct poolmem *pool, enum pm_event event)
{
	switch (event) {
	case PM_EVENT_REPORT:
		pm_quarantine_flush(pool);
		break;
	case PM_EVENT_WAIT:
		pm_quarantine_end(pool);
		break;
	case PM_EVENT_SHARE:
		pm_lock_enter();
		end_privacy(pool);
		pm_lock_leave();
		break;
	case PM_EVENT_FORK:
		end_privacy(pool);
		break;
	case PM_EVENT_FORK_CHILD:
		pm_tracker_mark_inherited(pool);
		break;
	case PM_EVENT_FREE_ALL:
		pm_quarantine_flush(pool);
		pm_tracker_lose_all(pool);
		break;
	case PM_EVENT_CLOSE:
		pm_leaks_report_at_close(pool);
		break;
	case PM_EVENT_DISCONNECT:
		pm_quarantine_end(pool);
		pm_tracker_clear(pool);
		break;
	}
}

static const struct pm_hooks hooks = {
	.alloc = on_alloc,
	.send = on_send,
	.gain = pm_tracker_gain,
	.drop = on_drop,
	.resize = pm_tracker_resize,
	.usable_size = pm_tracker_usable_size,
	.expose = pm_tracker_expose,
	.notify = on_event,
};

int pm_debug_open(struct poolmem *pool, bool is_private)
{
	const enum pm_poison poison = pm_is_under_asan() || pm_is_under_memcheck() ?
					      pm_environment_poison() : PM_POISON_OFF;
	const bool poisons = poison != PM_POISON_OFF;
	const unsigned int sample_one_in = pm_environment_leaks();
	struct pm_tracker *tracker;

	if (!poisons && !sample_one_in)
		return 0;
	tracker = calloc(1, sizeof(*tracker));
	if (!tracker)
		return -1;

	tracker->sample_one_in = sample_one_in;
	tracker->poisons = poisons;
	tracker->pads = poison == PM_POISON_ON;
	tracker->is_private = is_private;
	if (poisons && is_private)
		tracker->quarantine = pm_quarantine_create();
	if (sample_one_in)
		pm_leaks_report_at_exit();
	pool->tracker = tracker;
	pool->hooks = &hooks;
	return 0;
}

/* The kernel's default grows with RAM, and Valgrind has little address space to give. */
uint64_t pm_debug_default_range(void)
{
	if (!pm_is_under_memcheck())
		return 0;
	return (uint64_t)get_phys_pages() * getpagesize() > MEMCHECK_RANGE ? MEMCHECK_RANGE : 0;
}
