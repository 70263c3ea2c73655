/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_UTIL_SETTINGS_H
#define POOLMEM_UTIL_SETTINGS_H

#include "types.h"

/* They may change at any time: read each with poolmem_setting(). */
struct poolmem_settings {
	unsigned int max_pools;		/* per user */
	unsigned int max_clients;	/* per pool */
	unsigned int max_accounts;	/* per pool */
	unsigned int max_channels;	/* per pool */
	unsigned int max_links;		/* per pool */
	unsigned int max_caches;	/* per client */
	unsigned int max_references;	/* per client */
	unsigned int cache_mib;
	unsigned int depot_mib;
	unsigned int lane_after;
	unsigned int idle_ms;
};

extern struct poolmem_settings poolmem_settings;

#define poolmem_setting(name)		READ_ONCE(poolmem_settings.name)
#define poolmem_setting_bytes(name)	((u64)poolmem_setting(name##_mib) << 20)

#define POOLMEM_TICKS_PER_IDLE_TIME	3

/* The period of the idle timer, in jiffies. */
static inline unsigned long poolmem_idle_period(void)
{
	return max(1UL, msecs_to_jiffies(poolmem_setting(idle_ms)) / POOLMEM_TICKS_PER_IDLE_TIME);
}

#endif
