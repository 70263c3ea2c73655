// SPDX-License-Identifier: GPL-2.0-only
/* The buddy tree over one chunk's pages. */

#include "heap/buddy.h"

#define NOTHING_FREE	(POOLMEM_BUDDY_DEPTH + 1)

static_assert(POOLMEM_CHUNK_PAGES == 1 << POOLMEM_BUDDY_DEPTH);

void poolmem_buddy_init(struct poolmem_buddy *buddy)
{
	unsigned int depth;

	for (depth = 0; depth <= POOLMEM_BUDDY_DEPTH; depth++)
		memset(&buddy->tree[1 << depth], depth, 1 << depth);
	bitmap_zero(buddy->used, POOLMEM_CHUNK_PAGES);
	buddy->free_pages = POOLMEM_CHUNK_PAGES;
}

int poolmem_buddy_find_node(const struct poolmem_buddy *buddy, unsigned int pages)
{
	const unsigned int depth = POOLMEM_BUDDY_DEPTH - ilog2(pages);
	unsigned int node = 1;

	if (buddy->tree[node] > depth)
		return -ENOSPC;

	while (node < 1U << depth)
		node = 2 * node + (buddy->tree[2 * node] > depth);
	return node * pages - POOLMEM_CHUNK_PAGES;
}

static void set_node(struct poolmem_buddy *buddy, unsigned int node, unsigned int depth, bool used)
{
	u8 value = used ? NOTHING_FREE : depth;

	while (node && buddy->tree[node] != value) {
		const u8 sibling = buddy->tree[node ^ 1];

		buddy->tree[node] = value;
		value = value == depth && sibling == depth ? depth - 1 : min(value, sibling);
		node /= 2;
		depth--;
	}
}

/* A run is the fewest nodes that cover it exactly. */
static void set_run(struct poolmem_buddy *buddy, unsigned int first, unsigned int pages, bool used)
{
	while (pages) {
		const unsigned int leaf = POOLMEM_CHUNK_PAGES + first;
		const unsigned int order = min_t(unsigned int, __ffs(leaf), ilog2(pages));

		set_node(buddy, leaf >> order, POOLMEM_BUDDY_DEPTH - order, used);
		first += 1U << order;
		pages -= 1U << order;
	}
}

void poolmem_buddy_take(struct poolmem_buddy *buddy, unsigned int first, unsigned int pages)
{
	set_run(buddy, first, pages, true);
	bitmap_set(buddy->used, first, pages);
	buddy->free_pages -= pages;
}

void poolmem_buddy_give(struct poolmem_buddy *buddy, unsigned int first, unsigned int pages)
{
	set_run(buddy, first, pages, false);
	bitmap_clear(buddy->used, first, pages);
	buddy->free_pages += pages;
}
