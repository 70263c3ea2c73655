// SPDX-License-Identifier: MIT
/* Call stacks for leak reports. */

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <inttypes.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "trace.h"

#define MAX_OWN_FRAMES	8

static void *traces;

void pm_trace_take(struct pm_trace *trace, const char *verb, const void *caller)
{
	void *frames[MAX_OWN_FRAMES + PM_TRACE_DEPTH];
	const int depth = backtrace(frames, MAX_OWN_FRAMES + PM_TRACE_DEPTH);
	int first = 0;

	while (first < depth && frames[first] != caller)
		first++;
	if (first == depth)
		first = 0;

	*trace = (struct pm_trace){ .verb = verb, .depth = MIN(depth - first, PM_TRACE_DEPTH) };
	memcpy(trace->frames, frames + first, trace->depth * sizeof(*frames));
}

static int compare(const void *left, const void *right)
{
	const struct pm_trace *a = left, *b = right;

	return memcmp(a->frames, b->frames, sizeof(a->frames)) ?: strcmp(a->verb, b->verb);
}

const struct pm_trace *pm_trace_intern(const struct pm_trace *trace)
{
	struct pm_trace *const *known = tfind(trace, &traces, compare);
	struct pm_trace *copy;

	if (known)
		return *known;
	copy = malloc(sizeof(*copy));
	if (!copy)
		return NULL;
	*copy = *trace;
	if (tsearch(copy, &traces, compare))
		return copy;
	free(copy);
	return NULL;
}

/* The file and the address are what addr2line takes. */
void pm_trace_print(const struct pm_trace *trace, FILE *out)
{
	char *program = realpath("/proc/self/exe", NULL);

	for (size_t i = 0; i < trace->depth; i++) {
		/* A return address may belong to the line after the call. */
		const char *call = (const char *)trace->frames[i] - 1;
		const char *file = program ?: program_invocation_name;
		uintptr_t address = (uintptr_t)call;
		struct link_map *object;
		Dl_info symbol = {};

		if (dladdr1(call, &symbol, (void **)&object, RTLD_DL_LINKMAP)) {
			address -= object->l_addr;
			if (object->l_name[0])
				file = object->l_name;
		}
		fprintf(out, "    #%zu %s 0x%" PRIxPTR "%s%s\n", i, file, address,
			symbol.dli_sname ? " " : "", symbol.dli_sname ?: "");
	}
	free(program);
}
