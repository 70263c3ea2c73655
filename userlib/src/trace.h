/* SPDX-License-Identifier: MIT */
#ifndef PM_TRACE_H
#define PM_TRACE_H

#include <stdio.h>

#pragma GCC visibility push(hidden)

#define PM_TRACE_DEPTH	24

/* Where a trace starts, so that it leaves out the library's own frames. */
#define PM_CALLER	__builtin_return_address(0)

/* A call stack, and what it did: "allocated", for instance. */
struct pm_trace {
	const char *verb;
	size_t depth;
	void *frames[PM_TRACE_DEPTH];
};

/* The one lasting copy of the present call stack, or NULL without memory. Needs the lock. */
const struct pm_trace *pm_trace_here(const char *verb, const void *caller);

/* Not under the lock: it takes the loader's. */
void pm_trace_print(const struct pm_trace *trace, FILE *out);

#pragma GCC visibility pop

#endif
