// SPDX-License-Identifier: GPL-2.0-only
/*
 * How many bytes a thread may cache.
 *
 * A thread may cache cache_mib. Misses earn it more, up to its own peak use, and
 * it forfeits some when its cache stands in the way of the heap. Its peak and its
 * earnings lose a quarter in each idle period, and the forfeit in each without a miss.
 */

#include "tcache/allowance.h"

#include "util/settings.h"

/* So passing the default of 32 MiB takes a lasting 8,000 misses a second. */
#define BYTES_PER_MISS	1024

/* Of cache_mib: what cannot be forfeited. Neither can the room for two buffers. */
#define LEAST_SHARE	4

/* After this many periods, less than a thousandth would be left. */
#define FORGET_PERIODS	25

void poolmem_allowance_init(struct poolmem_allowance *allowance, u64 ceiling)
{
	allowance->ceiling = ceiling;
	allowance->aged_at = jiffies;
}

u64 poolmem_allowance_limit(const struct poolmem_allowance *allowance)
{
	const u64 usual = poolmem_setting_bytes(cache);

	return usual ? min(max(usual, allowance->peak), allowance->ceiling) : 0;
}

u64 poolmem_allowance_bytes(const struct poolmem_allowance *allowance)
{
	const u64 usual = poolmem_setting_bytes(cache);
	const u64 least = max(usual / LEAST_SHARE, 2 * allowance->largest);
	const u64 left = usual - min(usual, allowance->forfeited);

	return min(max(max(least, left), allowance->earned), poolmem_allowance_limit(allowance));
}

void poolmem_allowance_note_miss(struct poolmem_allowance *allowance, u64 size)
{
	allowance->largest = max(allowance->largest, size);
	allowance->earned += BYTES_PER_MISS;
	allowance->has_missed = true;
}

void poolmem_allowance_note_flush(struct poolmem_allowance *allowance, u64 bytes)
{
	allowance->forfeited = min(allowance->forfeited + bytes, poolmem_setting_bytes(cache));
}

static u64 decay(u64 bytes, unsigned long periods)
{
	if (periods >= FORGET_PERIODS)
		return 0;
	while (periods--)
		bytes -= bytes / 4;
	return bytes;
}

void poolmem_allowance_review(struct poolmem_allowance *allowance, u64 cached, u64 held)
{
	const unsigned long period = poolmem_idle_period();
	const unsigned long periods = (jiffies - allowance->aged_at) / period;

	allowance->aged_at += periods * period;
	allowance->earned = decay(allowance->earned, periods);
	allowance->largest = decay(allowance->largest, periods);
	if (periods) {
		allowance->forfeited = decay(allowance->forfeited, periods - allowance->has_missed);
		allowance->has_missed = false;
	}

	/* What the thread has sent to other clients never comes back through its cache. */
	allowance->taken = min(allowance->taken, held);
	allowance->peak = max(decay(allowance->peak, periods),
			      allowance->taken - min(allowance->taken, cached));
}
