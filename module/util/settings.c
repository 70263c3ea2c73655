// SPDX-License-Identifier: GPL-2.0-only
/* The defaults of the module's parameters. */

#include "util/settings.h"

struct poolmem_settings poolmem_settings = {
	.max_pools = 1024,
	.max_clients = 4096,
	.max_accounts = 65536,
	.max_channels = 1024,
	.max_links = 4 << 20,
	.max_caches = 1024,
	.max_references = 8 << 20,
	.cache_mib = 32,
	.depot_mib = 1024,
	.lane_after = 32,
	.idle_ms = 3000,
};
