/* SPDX-License-Identifier: MIT */
#ifndef PM_TRACE_H
#define PM_TRACE_H

#include <stdio.h>

#pragma GCC visibility push(hidden)

#define PM_TRACE_DEPTH	24

/* A call stack, and what it did: "allocated", for instance. */
struct pm_trace {
	const char *verb;
	size_t depth;
	void *frames[PM_TRACE_DEPTH];
};

/*
 * The call stack from @caller outwards, or NULL without memory. Equal stacks share one copy,
 * so they can be compared by address. Needs the lock.
 */
const struct pm_trace *pm_trace_here(const char *verb, const void *caller);

/* Needs the lock, and no record may refer to a trace. */
void pm_trace_free_all(void);

/* Takes the dynamic loader's lock, so the library's lock must not be held. */
void pm_trace_print(const struct pm_trace *trace, FILE *out);

#pragma GCC visibility pop

#endif
