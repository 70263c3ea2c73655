/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_CONTAINERS_H
#define SHIM_CONTAINERS_H

/* Lists, search trees and id tables, behind the kernel's names. */

#include "tasks.h"

struct list_head {
	struct list_head *next, *prev;
};

static inline void INIT_LIST_HEAD(struct list_head *list)
{
	*list = (struct list_head){ list, list };
}

static inline void list_add(struct list_head *node, struct list_head *after)
{
	*node = (struct list_head){ after->next, after };
	node->next->prev = node;
	after->next = node;
}

static inline void list_del(struct list_head *node)
{
	node->next->prev = node->prev;
	node->prev->next = node->next;
	*node = (struct list_head){};
}

#define LIST_HEAD(name)				struct list_head name = { &(name), &(name) }
#define list_add_tail(node, list)		list_add(node, (list)->prev)
#define list_empty(list)			((list)->next == (list))
#define list_is_singular(list)			(!list_empty(list) && (list)->next == (list)->prev)
#define list_is_last(node, list)		((node)->next == (list))
#define list_del_init(node)			(list_del(node), INIT_LIST_HEAD(node))
#define list_first_entry(list, type, member)	container_of((list)->next, type, member)
#define list_last_entry(list, type, member)	container_of((list)->prev, type, member)
#define list_first_entry_or_null(list, type, member) \
	(list_empty(list) ? NULL : container_of((list)->next, type, member))
#define SHIM_ENTRY(node, like, member)		container_of(node, typeof(*(like)), member)

static inline void list_splice_init(struct list_head *list, struct list_head *after)
{
	while (!list_empty(list)) {
		struct list_head *last = list->prev;

		list_del(last);
		list_add(last, after);
	}
}

#define list_for_each_entry(entry, list, member)					\
	for (entry = SHIM_ENTRY((list)->next, entry, member); &entry->member != (list);	\
	     entry = SHIM_ENTRY(entry->member.next, entry, member))
#define list_for_each_entry_safe(entry, after, list, member)				\
	for (entry = SHIM_ENTRY((list)->next, entry, member); &entry->member != (list) && \
	     (after = SHIM_ENTRY(entry->member.next, entry, member), true); entry = after)

struct hlist_node {
	struct hlist_node *next, **link;
};

struct hlist_head {
	struct hlist_node *first;
};

static inline void hlist_add_head(struct hlist_node *node, struct hlist_head *list)
{
	*node = (struct hlist_node){ list->first, &list->first };
	if (node->next)
		node->next->link = &node->next;
	list->first = node;
}

static inline void hlist_del(struct hlist_node *node)
{
	*node->link = node->next;
	if (node->next)
		node->next->link = node->link;
}

#define hlist_entry_safe(node, type, member)	((node) ? container_of(node, type, member) : NULL)
#define hlist_for_each_entry(entry, list, member)					\
	for (entry = hlist_entry_safe((list)->first, typeof(*entry), member); entry;	\
	     entry = hlist_entry_safe(entry->member.next, typeof(*entry), member))

/* A sorted list: one process seldom has many holders of one buffer. */
struct rb_node {
	struct rb_node *next;
	void *as_large_as_the_kernels[2];
};

struct rb_root {
	struct rb_node *first;
};

#define RB_EMPTY_ROOT(root)	(!(root)->first)

#define rb_entry	container_of
#define rb_first(root)	((root)->first)
#define rb_next(node)	((node)->next)

struct rb_node *rb_find(const void *key, const struct rb_root *root,
			int (*compare)(const void *, const struct rb_node *));
void rb_add(struct rb_node *node, struct rb_root *root,
	    bool (*is_less)(struct rb_node *, const struct rb_node *));
void rb_erase(struct rb_node *node, struct rb_root *root);

/* A sorted array. */
struct xarray {
	spinlock_t lock;
	size_t count;
	struct xa_slot {
		unsigned long index;
		void *entry;
	} *slots;
};

#define XA_FLAGS_ALLOC1			0
#define XA_FLAGS_ACCOUNT		0
#define XA_PRESENT			0
#define xa_limit_31b			INT_MAX
#define DEFINE_XARRAY_ALLOC1(name)	struct xarray name
#define xa_init_flags(array, ...)	memset(array, 0, sizeof(struct xarray))
#define xa_mk_value(value)		((void *)((value) << 1 | 1))
#define xa_to_value(entry)		((unsigned long)(entry) >> 1)
#define xa_err				PTR_ERR_OR_ZERO
#define xa_empty(array)			(!(array)->count)

/* Only reclaim takes the lock by hand, and user space has none. */
#define xa_lock(array)			((void)(array))
#define xa_unlock			xa_lock

void *xa_find(struct xarray *array, unsigned long *index, unsigned long last, int filter);
int xa_insert(struct xarray *array, unsigned long index, void *entry, gfp_t gfp);
int xa_alloc_cyclic(struct xarray *array, u32 *id, void *entry, u32 limit, u32 *next, gfp_t gfp);
void *xa_store(struct xarray *array, unsigned long index, void *entry, gfp_t gfp);
void xa_erase(struct xarray *array, unsigned long index);
void xa_destroy(struct xarray *array);

static inline void *xa_load(struct xarray *array, unsigned long index)
{
	return xa_find(array, &index, index, XA_PRESENT);
}

#define xa_for_each_range(array, index, entry, first, last) \
	for ((index) = (first); ((entry) = xa_find(array, &(index), last, XA_PRESENT)); (index)++)
#define xa_for_each(array, index, entry) xa_for_each_range(array, index, entry, 0, ULONG_MAX)

#endif
