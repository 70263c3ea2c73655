// SPDX-License-Identifier: GPL-2.0-only
/*
 * How many bytes a thread may cache.
 *
 * Cached memory is worth its cost only to a thread that would otherwise spend
 * its time calling in. So when the allowance has run out often enough, such a
 * thread gets more, and one that mostly does other work gets less.
 */

#include "tcache/allowance.h"

#include "util/settings.h"

#define DENIALS_PER_REVIEW	32
#define LEAST_SHARE		4	/* of the usual allowance */
#define HIGH_MULTIPLE		3

/* Shares of a thread's time in calls: to start raising its allowance, to go on, and to keep it. */
#define START_PERCENT		66
#define GO_ON_PERCENT		20
#define KEEP_PERCENT		10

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

static u64 calls_of(const struct poolmem_demand *demand)
{
	return (u64)demand->refills + demand->overflows;
}

/* The clock misses a call's entry and exit, but no gap between two calls is shorter than those. */
static bool calls_take_over(const struct poolmem_demand *demand, u64 percent)
{
	return 100 * (demand->kernel_ns + calls_of(demand) * demand->shortest_gap_ns) >
	       percent * (demand->kernel_ns + demand->user_ns);
}

/* Room helps only where buffers are used again, by this thread or through the depot. */
static bool reuses_buffers(const struct poolmem_demand *demand)
{
	return min(demand->refills, demand->overflows) + demand->exchanges >=
	       DENIALS_PER_REVIEW / 8;
}

static bool wants_more(const struct poolmem_allowance *allowance)
{
	const struct poolmem_demand *demand = &allowance->demand;

	if (allowance->bytes > HIGH_MULTIPLE * usual(allowance))
		return calls_take_over(demand, GO_ON_PERCENT);

	/* A stream between two threads waits for the other side, so it always looks idle. */
	return 2 * demand->exchanges > calls_of(demand) || calls_take_over(demand, START_PERCENT);
}

static bool keeps_its_raise(const struct poolmem_allowance *allowance)
{
	const struct poolmem_demand *demand = &allowance->demand;

	return poolmem_allowance_is_raised(allowance) && reuses_buffers(demand) &&
	       calls_take_over(demand, KEEP_PERCENT);
}

static void lower(struct poolmem_allowance *allowance, u64 least)
{
	allowance->bytes = max(allowance->bytes - allowance->bytes / 4, least);
}

bool poolmem_allowance_deny(struct poolmem_allowance *allowance, u32 size, bool is_shut_out)
{
	const u64 most = min(max(poolmem_setting_bytes(cache_max), usual(allowance)),
			     allowance->ceiling);
	const struct poolmem_demand *demand = &allowance->demand;
	bool must_shrink;

	allowance->demand.shut_out += is_shut_out;
	if (++allowance->demand.denials < DENIALS_PER_REVIEW)
		return false;

	if (reuses_buffers(demand) && wants_more(allowance)) {
		must_shrink = allowance->bytes >= most;
		allowance->bytes = min(most, allowance->bytes + allowance->bytes / 2);
	} else {
		must_shrink = !keeps_its_raise(allowance);
		if (must_shrink)
			lower(allowance, clamp_t(u64, size, usual(allowance) / LEAST_SHARE,
						 usual(allowance)));
		/* The thread may have moved on to other sizes. If not, its stacks grow back. */
		must_shrink |= demand->shut_out == demand->denials;
	}
	start_period(allowance);
	return must_shrink;
}

void poolmem_allowance_age(struct poolmem_allowance *allowance)
{
	lower(allowance, usual(allowance));
}
