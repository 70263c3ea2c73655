/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_HEAP_BUDDY_H
#define POOLMEM_HEAP_BUDDY_H

#include "types.h"

#define POOLMEM_BUDDY_DEPTH	11

/*
 * Node 1 is the root, and node N has the children 2N and 2N + 1. Each stores the
 * shallowest depth that is wholly free beneath it. Taking a node marks only it
 * and its ancestors. @used shows the same state page by page.
 */
struct poolmem_buddy {
	unsigned int free_pages;
	DECLARE_BITMAP(used, POOLMEM_CHUNK_PAGES);
	u8 tree[2 * POOLMEM_CHUNK_PAGES];
};

void poolmem_buddy_init(struct poolmem_buddy *buddy);

/* Returns the first page of the lowest free node of that many, or -ENOSPC. */
int poolmem_buddy_find_node(const struct poolmem_buddy *buddy, unsigned int pages);

/* Any run of pages will do: it takes the adjacent nodes that cover it. */
void poolmem_buddy_take(struct poolmem_buddy *buddy, unsigned int first, unsigned int pages);
void poolmem_buddy_give(struct poolmem_buddy *buddy, unsigned int first, unsigned int pages);

#endif
