/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_PLUGIN_H
#define SELFTESTS_PLUGIN_H

#include <poolmem.h>

/* The plugin's own copy of the library. It exports one of these, named "plugin". */
struct plugin {
	__typeof__(poolmem_open) *open;
	__typeof__(poolmem_close) *close;
	__typeof__(poolmem_get_stats) *get_stats;

	/* Allocates and frees @count times. Returns 0. */
	int (*work)(struct poolmem *pool, int count);
};

#endif
