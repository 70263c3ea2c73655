/* SPDX-License-Identifier: MIT */
#ifndef PM_LIST_H
#define PM_LIST_H

/* Intrusive lists; musl has no <sys/queue.h>. A zeroed list is empty. */

#include <stddef.h>

struct pm_link {
	struct pm_link *next;
	struct pm_link **place;		/* the pointer that points here */
};

struct pm_list {
	struct pm_link *first;
};

static inline void pm_list_add(struct pm_list *list, struct pm_link *link)
{
	*link = (struct pm_link){ list->first, &list->first };
	if (link->next)
		link->next->place = &link->next;
	list->first = link;
}

static inline void pm_list_remove(const struct pm_link *link)
{
	*link->place = link->next;
	if (link->next)
		link->next->place = link->place;
}

/* Returns the struct that has *@cursor at @offset, or NULL at the end, and advances *@cursor. */
static inline void *pm_list_step(struct pm_link **cursor, size_t offset)
{
	struct pm_link *link = *cursor;

	if (!link)
		return NULL;
	*cursor = link->next;
	return (char *)link - offset;
}

/* The body may remove and free @item. */
#define pm_list_for_each(item, list, member) \
	for (struct pm_link *cursor_ = (list)->first; \
	     ((item) = pm_list_step(&cursor_, offsetof(__typeof__(*(item)), member)));)

#endif
