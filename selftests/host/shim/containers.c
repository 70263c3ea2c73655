// SPDX-License-Identifier: GPL-2.0-only
#include "base.h"

struct rb_node *rb_find(const void *key, const struct rb_root *root,
			int (*compare)(const void *, const struct rb_node *))
{
	struct rb_node *node = root->first;

	while (node && compare(key, node))
		node = node->next;
	return node;
}

void rb_add(struct rb_node *node, struct rb_root *root,
	    bool (*is_less)(struct rb_node *, const struct rb_node *))
{
	struct rb_node **link = &root->first;

	while (*link && !is_less(node, *link))
		link = &(*link)->next;
	node->next = *link;
	*link = node;
}

void rb_erase(struct rb_node *node, struct rb_root *root)
{
	struct rb_node **link = &root->first;

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
}

static size_t position_of(const struct xarray *array, unsigned long index)
{
	size_t low = 0, high = array->count;

	while (low < high) {
		if (array->slots[(low + high) / 2].index < index)
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	}
	return low;
}

void *xa_find(struct xarray *array, unsigned long *index, unsigned long last, int filter)
{
	void *entry = NULL;
	size_t at;

	spin_lock(&array->lock);
	at = position_of(array, *index);
	if (at < array->count && array->slots[at].index <= last) {
		*index = array->slots[at].index;
		entry = array->slots[at].entry;
	}
	spin_unlock(&array->lock);
	return entry;
}

static int insert(struct xarray *array, unsigned long index, void *entry)
{
	const size_t at = position_of(array, index);
	struct xa_slot *slots;

	if (at < array->count && array->slots[at].index == index)
		return -EBUSY;
	slots = kvmalloc_array(array->count + 1, sizeof(*slots), GFP_KERNEL);
	if (!slots)
		return -ENOMEM;

	if (array->count) {
		memcpy(slots, array->slots, at * sizeof(*slots));
		memcpy(slots + at + 1, array->slots + at, (array->count - at) * sizeof(*slots));
	}
	slots[at] = (struct xa_slot){ index, entry };
	kvfree(array->slots);
	array->slots = slots;
	array->count++;
	return 0;
}

int xa_insert(struct xarray *array, unsigned long index, void *entry, gfp_t gfp)
{
	int err;

	spin_lock(&array->lock);
	err = insert(array, index, entry);
	spin_unlock(&array->lock);
	return err;
}

/* Unlike the kernel's, it does not return the old entry. */
void *xa_store(struct xarray *array, unsigned long index, void *entry, gfp_t gfp)
{
	int err;

	spin_lock(&array->lock);
	err = insert(array, index, entry);
	if (err == -EBUSY) {
		array->slots[position_of(array, index)].entry = entry;
		err = 0;
	}
	spin_unlock(&array->lock);
	return ERR_PTR(err);
}

int xa_alloc_cyclic(struct xarray *array, u32 *id, void *entry, u32 limit, u32 *next, gfp_t gfp)
{
	int err;

	spin_lock(&array->lock);
	do {
		*next = *next % limit + 1;
		*id = *next;
		err = insert(array, *id, entry);
	} while (err == -EBUSY);
	spin_unlock(&array->lock);
	return err;
}

void xa_erase(struct xarray *array, unsigned long index)
{
	size_t at;

	spin_lock(&array->lock);
	at = position_of(array, index);
	assert(at < array->count && array->slots[at].index == index);
	memmove(array->slots + at, array->slots + at + 1,
		(--array->count - at) * sizeof(*array->slots));
	if (!array->count)
		xa_destroy(array);
	spin_unlock(&array->lock);
}

void xa_destroy(struct xarray *array)
{
	kvfree(array->slots);
	array->slots = NULL;
	array->count = 0;
}
