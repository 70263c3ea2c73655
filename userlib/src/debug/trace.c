// SPDX-License-Identifier: MIT
/* Call stacks for leak reports. */

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>

#include "trace.h"

static void *traces;

#ifdef __GLIBC__
#include <unwind.h>

#define MAX_OWN_FRAMES	8

struct walk {
	size_t depth;
	void *frames[MAX_OWN_FRAMES + PM_TRACE_DEPTH];
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
	void *const address = (void *)_Unwind_GetIP(context);
	struct walk *walk = argument;

	if (!address || walk->depth == MAX_OWN_FRAMES + PM_TRACE_DEPTH)
		return _URC_END_OF_STACK;
	walk->frames[walk->depth++] = address;
	return _URC_NO_REASON;
}

/*
 * Not backtrace(): that loads the unwinder with dlopen() on first use, and a fork by another
 * thread at that moment leaves the child's loader in an inconsistent state.
 */
static struct pm_trace take(const char *verb, const void *caller)
{
	struct pm_trace trace = { .verb = verb };
	struct walk walk = {};
	size_t first = 0;

	_Unwind_Backtrace(add_frame, &walk);
	while (first < walk.depth && walk.frames[first] != caller)
		first++;
	if (first == walk.depth)
		first = 0;

	trace.depth = MIN(walk.depth - first, PM_TRACE_DEPTH);
	memcpy(trace.frames, walk.frames + first, trace.depth * sizeof(*trace.frames));
	return trace;
}
#else
/* The compiler's unwinder may have been built for glibc, and would then fail to link. */
static struct pm_trace take(const char *verb, const void *caller)
{
	return (struct pm_trace){ .verb = verb, .depth = !!caller, .frames = { (void *)caller } };
}
#endif

static int compare(const void *left, const void *right)
{
	const struct pm_trace *a = left, *b = right;

	return memcmp(a->frames, b->frames, sizeof(a->frames)) ?: strcmp(a->verb, b->verb);
}

const struct pm_trace *pm_trace_here(const char *verb, const void *caller)
{
	const struct pm_trace trace = take(verb, caller);
	struct pm_trace *const *known = tfind(&trace, &traces, compare);
	struct pm_trace *copy;

	if (known)
		return *known;
	copy = malloc(sizeof(*copy));
	if (!copy)
		return NULL;
	*copy = trace;
	if (tsearch(copy, &traces, compare))
		return copy;
	free(copy);
	return NULL;
}

void pm_trace_free_all(void)
{
	tdestroy(traces, free);
	traces = NULL;
}

struct location {
	const char *file;
	uintptr_t address;
};

/* If this object has the address, makes the location relative to it and ends the search. */
static int locate(struct dl_phdr_info *object, size_t size __attribute__((unused)), void *argument)
{
	struct location *location = argument;
	const uintptr_t address = location->address - object->dlpi_addr;

	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		if (object->dlpi_phdr[i].p_type != PT_LOAD ||
		    address - object->dlpi_phdr[i].p_vaddr >= object->dlpi_phdr[i].p_memsz)
			continue;
		location->address = address;
		/* For the program itself, the name here is empty or not a usable path. */
		if ((uintptr_t)object->dlpi_phdr != getauxval(AT_PHDR))
			location->file = object->dlpi_name;
		return 1;
	}
	return 0;
}

/* The file and the address are what addr2line takes. */
void pm_trace_print(const struct pm_trace *trace, FILE *out)
{
	char *program = realpath("/proc/self/exe", NULL);

	for (size_t i = 0; i < trace->depth; i++) {
		/* A return address may belong to the line after the call. */
		const char *call = (const char *)trace->frames[i] - 1;
		struct location location = { program ?: program_invocation_name, (uintptr_t)call };
		Dl_info symbol = {};

		dl_iterate_phdr(locate, &location);
		dladdr(call, &symbol);
		fprintf(out, "    #%zu %s 0x%" PRIxPTR "%s%s\n", i, location.file, location.address,
			symbol.dli_sname ? " " : "", symbol.dli_sname ?: "");
	}
	free(program);
}
