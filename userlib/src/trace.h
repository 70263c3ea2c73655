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

/* The first call loads the unwinder, so none may be made under the lock. */
void pm_trace_take(struct pm_trace *trace, const char *verb, const void *caller);

/* The one lasting copy of equal traces, or NULL without memory. Needs the lock. */
const struct pm_trace *pm_trace_intern(const struct pm_trace *trace);

/* Not under the lock: it takes the loader's. */
void pm_trace_print(const struct pm_trace *trace, FILE *out);

#pragma GCC visibility pop

#endif
