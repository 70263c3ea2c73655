// SPDX-License-Identifier: MIT

#include <stdlib.h>

#include "../core/states.h"
#include "quarantine.h"
#include "tracker.h"

#define MAX_BUFFERS	4096
#define MAX_BYTES	(64 << 20)

/* Under the lock. */
struct pm_quarantine {
	size_t oldest, count, bytes;
	struct pm_range buffers[MAX_BUFFERS];
};

struct pm_quarantine *pm_quarantine_create(void)
{
	return calloc(1, sizeof(struct pm_quarantine));
}

static void shrink(const struct poolmem *pool, size_t count, size_t bytes)
{
	struct pm_quarantine *quarantine = pool->tracker->quarantine;
	const int saved_errno = errno;

	while (quarantine && (quarantine->count > count || quarantine->bytes > bytes)) {
		const struct pm_range *buffer = &quarantine->buffers[quarantine->oldest];
		struct poolmem_ioc_free request = { .offset = pm_offset(pool, buffer->start) };

		pm_ioctl(pool->fd, FREE, &request);
		quarantine->oldest = (quarantine->oldest + 1) % MAX_BUFFERS;
		quarantine->count--;
		quarantine->bytes -= buffer->size;
	}
	errno = saved_errno;
}

/* Only for exclusive buffers: a shared one may come back through a channel or a parent. */
bool pm_quarantine_add(struct poolmem *pool, struct pm_range buffer)
{
	const uintptr_t offset = pm_offset(pool, buffer.start);
	struct pm_quarantine *quarantine;

	if (!pool->tracker->poisons || buffer.size > MAX_BYTES ||
	    !pm_is_exclusive(pm_states_get(pool, offset)))
		return false;

	pm_lock_enter();
	quarantine = pool->tracker->quarantine;
	if (quarantine) {
		shrink(pool, MAX_BUFFERS - 1, MAX_BYTES - buffer.size);
		pm_states_forget(pool, offset);
		quarantine->buffers[(quarantine->oldest + quarantine->count++) % MAX_BUFFERS] =
			buffer;
		quarantine->bytes += buffer.size;
	}
	pm_lock_leave();
	return quarantine;
}

void pm_quarantine_flush(const struct poolmem *pool)
{
	pm_lock_enter();
	shrink(pool, 0, 0);
	pm_lock_leave();
}

void pm_quarantine_end_locked(const struct poolmem *pool)
{
	shrink(pool, 0, 0);
	free(pool->tracker->quarantine);
	pool->tracker->quarantine = NULL;
}

bool pm_quarantine_end(const struct poolmem *pool)
{
	bool existed;

	pm_lock_enter();
	existed = pool->tracker->quarantine;
	pm_quarantine_end_locked(pool);
	pm_lock_leave();
	return existed;
}
