// SPDX-License-Identifier: GPL-2.0-only
/* Trimming a pool on behalf of the kernel's reclaim. */

#include "reclaim/pressure.h"

#define REST_MS	250

/* Both are global, so that reclaim can wait for many pools and keep none of them alive. */
DECLARE_WAIT_QUEUE_HEAD(poolmem_pressure_served);
static atomic64_t last_ticket;

u64 poolmem_pressure_estimate(const struct poolmem_pressure *pressure)
{
	const struct poolmem_trimmer *trimmer = pressure->trimmer;
	const u64 resident = poolmem_backing_resident(trimmer->backing);
	const u64 allocated = atomic64_read(&trimmer->tcaches->refs->allocated_bytes);
	u64 recently_freed = 0;

	if (!trimmer->is_enabled)
		return 0;

	/* The difference is too low if buffers were never touched, so allow for recent frees. */
	if (poolmem_work_is_pending(&trimmer->idle_work))
		recently_freed = min_t(u64, resident, POOLMEM_CHUNK_SIZE);
	return max(resident - min(resident, allocated), recently_freed);
}

void poolmem_pressure_hint(struct poolmem_pressure *pressure)
{
	const unsigned long rest = msecs_to_jiffies(REST_MS);

	if (poolmem_pressure_estimate(pressure))
		poolmem_work_queue(&pressure->work,
				   jiffies - READ_ONCE(pressure->trimmed_at) < rest ? rest : 0);
}

s64 poolmem_pressure_ticket(void)
{
	return atomic64_inc_return(&last_ticket);
}

void poolmem_pressure_demand(struct poolmem_pressure *pressure)
{
	poolmem_work_queue(&pressure->work, 0);
}

bool poolmem_pressure_has_served(const struct poolmem_pressure *pressure, s64 ticket)
{
	return atomic64_read(&pressure->served) >= ticket;
}

static void relieve(struct work_struct *work)
{
	struct poolmem_pressure *pressure = poolmem_work_owner(work, typeof(*pressure), work);
	const s64 ticket = atomic64_read(&last_ticket);

	/* What is free already need not wait for the locks of every client. */
	poolmem_trim_uncached(pressure->trimmer);
	poolmem_trim_all(pressure->trimmer);

	WRITE_ONCE(pressure->trimmed_at, jiffies);
	atomic64_set(&pressure->served, ticket);
	wake_up_all(&poolmem_pressure_served);
}

void poolmem_pressure_init(struct poolmem_pressure *pressure, struct poolmem_trimmer *trimmer)
{
	pressure->trimmer = trimmer;
	poolmem_work_init(&pressure->work, relieve);
}

void poolmem_pressure_stop(struct poolmem_pressure *pressure)
{
	poolmem_work_stop(&pressure->work);
}
