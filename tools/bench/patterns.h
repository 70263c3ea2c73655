/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_PATTERNS_H
#define BENCH_PATTERNS_H

/* The orders in which buffers are allocated and freed. */

#include "measure.h"

#define MAX_LIVE	(1 << 17)

struct pattern {
	const char *name;

	/* Allocates what stays live between runs, and frees it again. Either may be NULL. */
	void (*begin)(void);
	void (*end)(void);

	/* Each does a short stretch of work, and returns how many pairs to count for it. */
	size_t (*run)(void);
	size_t (*run_beside)(void);	/* on a second thread, or NULL */
};

const struct pattern *find_pattern(const char *name);

/* Draws the sizes, log-uniformly, and which of @live buffers each step replaces. */
void draw_steps(size_t least, size_t most, size_t live);
void start_heap(void);

/* Replaces the live buffers several times over, writing every page as a real user would. */
void replace_and_fill(void);

#endif
