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

static void forbid(void *start, size_t size)
{
	if (pm_is_under_asan())
		asan_poison(start, size);
	tell_memcheck(VALGRIND_MAKE_MEM_NOACCESS(start, size));
}

void pm_poison_lift(void *start, size_t size)
{
	if (pm_is_under_asan())
		asan_unpoison(start, size);
	tell_memcheck(VALGRIND_MAKE_MEM_DEFINED(start, size));
}

/* Poison that is not on record could never be lifted. */
static void keep_grave(void **graves, struct pm_range range)
{
	struct pm_range *grave = malloc(sizeof(*grave));

	if (grave)
		*grave = range;
	if (!grave || !pm_ranges_add(graves, grave)) {
		pm_poison_lift(range.start, range.size);
		free(grave);
	}
}

static void cut_from_graves(void **graves, struct pm_range cut)
{
	char *end = pm_range_end(&cut);
	struct pm_range *grave;

	while ((grave = pm_ranges_find(graves, cut))) {
		const struct pm_range old = *grave;

		pm_ranges_remove(graves, grave);
		free(grave);
		if (old.start < cut.start)
			keep_grave(graves, (struct pm_range){ old.start, cut.start - old.start });
		if (pm_range_end(&old) > end)
			keep_grave(graves, (struct pm_range){ end, pm_range_end(&old) - end });
	}
}

/* The contents count as defined, since other processes and the kernel write there too. */
void pm_poison_begin(void **graves, struct pm_range buffer, size_t size)
{
	cut_from_graves(graves, buffer);
	tell_memcheck(VALGRIND_MALLOCLIKE_BLOCK(buffer.start, size, 0, true));
	pm_poison_lift(buffer.start, size);
	forbid(buffer.start + size, buffer.size - size);
}

void pm_poison_widen(struct pm_range buffer, size_t size, size_t new_size)
{
	tell_memcheck(VALGRIND_RESIZEINPLACE_BLOCK(buffer.start, size, new_size, 0));
	pm_poison_lift(buffer.start + size, new_size - size);
}

void pm_poison_end(void **graves, struct pm_range buffer, bool is_still_readable)
{
	tell_memcheck(VALGRIND_FREELIKE_BLOCK(buffer.start, 0));
	if (is_still_readable) {
		pm_poison_lift(buffer.start, buffer.size);
	} else {
		forbid(buffer.start, buffer.size);
		keep_grave(graves, buffer);
	}
}

static void pardon_one(void *member)
{
	struct pm_range *grave = member;

	pm_poison_lift(grave->start, grave->size);
	free(grave);
}

void pm_poison_pardon(void **graves)
{
	tdestroy(*graves, pardon_one);
	*graves = NULL;
}
