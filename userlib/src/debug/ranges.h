/* SPDX-License-Identifier: MIT */
#ifndef PM_RANGES_H
#define PM_RANGES_H

/* Sets of disjoint address ranges. A set is a tsearch() tree, and starts as NULL. */

#include <search.h>
#include <stdbool.h>
#include <stddef.h>

struct pm_range {
	char *start;
	size_t size;
};

static inline char *pm_range_end(const struct pm_range *range)
{
	return range->start + range->size;
}

static inline int pm_range_compare(const void *left, const void *right)
{
	const struct pm_range *a = left, *b = right;

	return (a->start >= pm_range_end(b)) - (b->start >= pm_range_end(a));
}

/* Any member that overlaps @range, or NULL. */
static inline void *pm_ranges_find(void *const *set, struct pm_range range)
{
	void *const *node = tfind(&range, set, pm_range_compare);

	return node ? *node : NULL;
}

static inline bool pm_ranges_add(void **set, struct pm_range *range)
{
	return tsearch(range, set, pm_range_compare);
}

static inline void pm_ranges_remove(void **set, const struct pm_range *range)
{
	tdelete(range, set, pm_range_compare);
}

#endif
