// SPDX-License-Identifier: MIT

#include <stdlib.h>

#include "poison.h"

#if __has_include("valgrind/memcheck.h")
#include <valgrind/memcheck.h>
#define tell_memcheck(request) request
#define ask_memcheck(request) (request)
#else
#define tell_memcheck(...)
#define ask_memcheck(...) 0
#endif

/* These are there only if the program was built with -fsanitize=address. */
void asan_poison(const void *start, size_t size) __asm__("__asan_poison_memory_region")
	__attribute__((weak));
void asan_unpoison(const void *start, size_t size) __asm__("__asan_unpoison_memory_region")
	__attribute__((weak));

bool pm_is_under_asan(void)
{
	return asan_poison && asan_unpoison;
}

/* Valgrind's other tools leave the request unanswered. */
bool pm_is_under_memcheck(void)
{
	return ask_memcheck(VALGRIND_MAKE_MEM_DEFINED(NULL, 0));
}

static void poison(void *start, size_t size)
{
	if (pm_is_under_asan())
		asan_poison(start, size);
	tell_memcheck(VALGRIND_MAKE_MEM_NOACCESS(start, size));
}

static void unpoison(void *start, size_t size)
{
	if (pm_is_under_asan())
		asan_unpoison(start, size);
	tell_memcheck(VALGRIND_MAKE_MEM_DEFINED(start, size));
}

/* A range that cannot be recorded is unpoisoned now, since nothing would do that later. */
static void record_freed(void **freed, struct pm_range range)
{
	struct pm_range *entry = malloc(sizeof(*entry));

	if (entry)
		*entry = range;
	if (!entry || !pm_ranges_add(freed, entry)) {
		unpoison(range.start, range.size);
		free(entry);
	}
}

static void remove_from_freed(void **freed, struct pm_range cut)
{
	char *end = pm_range_end(&cut);
	struct pm_range *entry;

	while ((entry = pm_ranges_find(freed, cut))) {
		const struct pm_range old = *entry;

		pm_ranges_remove(freed, entry);
		free(entry);
		if (old.start < cut.start)
			record_freed(freed, (struct pm_range){ old.start, cut.start - old.start });
		if (pm_range_end(&old) > end)
			record_freed(freed, (struct pm_range){ end, pm_range_end(&old) - end });
	}
}

/* The contents count as defined, since other processes and the kernel write there too. */
void pm_poison_begin(void **freed, struct pm_range buffer, size_t size)
{
	remove_from_freed(freed, buffer);
	tell_memcheck(VALGRIND_MALLOCLIKE_BLOCK(buffer.start, size, 0, true));
	unpoison(buffer.start, size);
	poison(buffer.start + size, buffer.size - size);
}

void pm_poison_widen(struct pm_range buffer, size_t size, size_t new_size)
{
	tell_memcheck(VALGRIND_RESIZEINPLACE_BLOCK(buffer.start, size, new_size, 0));
	unpoison(buffer.start + size, new_size - size);
}

void pm_poison_end(void **freed, struct pm_range buffer, bool is_still_readable)
{
	tell_memcheck(VALGRIND_FREELIKE_BLOCK(buffer.start, 0));
	if (is_still_readable) {
		unpoison(buffer.start, buffer.size);
	} else {
		poison(buffer.start, buffer.size);
		record_freed(freed, buffer);
	}
}

static void unpoison_and_free(void *member)
{
	struct pm_range *entry = member;

	unpoison(entry->start, entry->size);
	free(entry);
}

void pm_unpoison_freed(void **freed)
{
	tdestroy(*freed, unpoison_and_free);
	*freed = NULL;
}
