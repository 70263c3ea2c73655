// SPDX-License-Identifier: GPL-2.0-only
/*
 * How many bytes a thread may cache.
 *
 * Cached memory is worth its cost only to a thread that would otherwise spend
 * its time calling in. So when the allowance has run out often enough, such a
 * thread gets more, and one that mostly does other work gets less.
 */

#include "allowance.h"

#include "settings.h"

#define DENIALS_PER_REVIEW	32
#define LEAST_SHARE		4	/* of the usual allowance */
#define HIGH_MULTIPLE		3

/* The share of its time in calls that starts to raise a thread's allowance, and that goes on. */
#define START_PERCENT		66
#define GO_ON_PERCENT		20

#define MAX_CALL_OVERHEAD_NS	1000

static u64 usual(const struct poolmem_allowance *allowance)
{
	return min(poolmem_setting_bytes(cache), allowance->ceiling);
}

static void start_period(struct poolmem_allowance *allowance)
{
	allowance->demand = (struct poolmem_demand){ .shortest_gap_ns = MAX_CALL_OVERHEAD_NS };
}

void poolmem_allowance_init(struct poolmem_allowance *allowance, u64 ceiling)
{
	allowance->ceiling = ceiling;
	allowance->bytes = usual(allowance);
	allowance->last_call_ns = local_clock();
	start_period(allowance);
}

bool poolmem_allowance_is_raised(const struct poolmem_allowance *allowance)
{
	return allowance->bytes > usual(allowance);
}

void poolmem_allowance_note_call(struct poolmem_allowance *allowance, u64 began, bool is_refill)
{
	struct poolmem_demand *demand = &allowance->demand;
	const u64 now = max(local_clock(), began);
	const u64 gap = began - min(began, allowance->last_call_ns);

	demand->kernel_ns += now - began;
	demand->user_ns += gap;
	demand->shortest_gap_ns = min(demand->shortest_gap_ns, gap);
	demand->refills += is_refill;
	demand->overflows += !is_refill;
	allowance->last_call_ns = now;
}

/* The clock misses a call's entry and exit, but no gap between two calls is shorter than those. */
static bool wants_more(const struct poolmem_allowance *allowance)
{
	const struct poolmem_demand *demand = &allowance->demand;
	const u64 calls = (u64)demand->refills + demand->overflows;
	const u64 in_calls = demand->kernel_ns + calls * demand->shortest_gap_ns;
	const bool is_high = allowance->bytes > HIGH_MULTIPLE * usual(allowance);

	/* A stream between two threads waits for the other side, so it always looks idle. */
	if (!is_high && 2 * demand->exchanges > calls)
		return true;

	/* Room helps only where buffers are used again, by this thread or through the depot. */
	if (min(demand->refills, demand->overflows) + demand->exchanges < DENIALS_PER_REVIEW / 8)
		return false;
	return 100 * in_calls > (is_high ? GO_ON_PERCENT : START_PERCENT) *
				(demand->kernel_ns + demand->user_ns);
}

static void lower(struct poolmem_allowance *allowance, u64 least)
{
	allowance->bytes = max(allowance->bytes - allowance->bytes / 4, least);
}

bool poolmem_allowance_deny(struct poolmem_allowance *allowance, u32 size)
{
	const u64 most = min(max(poolmem_setting_bytes(cache_max), usual(allowance)),
			     allowance->ceiling);
	bool raise;

	if (++allowance->demand.denials < DENIALS_PER_REVIEW)
		return false;

	raise = allowance->bytes < most && wants_more(allowance);
	if (raise)
		allowance->bytes = min(most, allowance->bytes + allowance->bytes / 2);
	else
		lower(allowance, clamp_t(u64, size, usual(allowance) / LEAST_SHARE,
					 usual(allowance)));
	start_period(allowance);
	return !raise;
}

void poolmem_allowance_age(struct poolmem_allowance *allowance)
{
	lower(allowance, usual(allowance));
}
