// SPDX-License-Identifier: GPL-2.0-only
/*
 * The memory that a cache shares with its thread.
 *
 * A stack starts in a block of one cache line, and moves to larger blocks as it
 * grows. Pages are added as blocks need them. So a thread that allocates little
 * costs little, and a mix of sizes touches few cache lines.
 */

#include "tcache/area.h"

#include "os/share.h"
#include "tcache/tcache.h"

#define HEAD_LENGTH	PAGE_ALIGN(sizeof(struct poolmem_cache_area))

/* In entries. Each page has blocks of one size, so that none crosses its end. */
static const u16 block_lengths[POOLMEM_BLOCK_SIZES] = { 8, 64, 256, 512 };

static_assert(sizeof(struct poolmem_cache_area) % (8 * sizeof(u64)) == 0);

/* A stack goes through the sizes in turn, so a class takes at most one block of each. */
static unsigned int largest_block(const struct poolmem_class *class)
{
	return POOLMEM_BLOCK_SIZES - 1 - class->kind;
}

unsigned int poolmem_area_max_entries(const struct poolmem_class *class)
{
	return block_lengths[largest_block(class)];
}

unsigned int poolmem_area_length(const struct poolmem_classes *classes)
{
	unsigned int size, class, length = HEAD_LENGTH;

	for (size = 0; size < POOLMEM_BLOCK_SIZES; size++) {
		for (class = 1; class <= classes->last; class++)
			if (size <= largest_block(&classes->class[class]))
				length += block_lengths[size] * sizeof(u64);
		length = PAGE_ALIGN(length);
	}
	return length;
}

static struct poolmem_meta *meta_of(const struct poolmem_tcache *cache)
{
	return cache->set->tcaches->refs->heap->meta;
}

int poolmem_area_create(struct poolmem_tcache *cache)
{
	void *head;

	cache->share = poolmem_share_create(cache->set->tcaches->area_length, HEAD_LENGTH, &head);
	if (IS_ERR(cache->share))
		return PTR_ERR(cache->share);

	cache->area = head;
	cache->process = get_pid(task_tgid(current));
	cache->area_use.end = HEAD_LENGTH;
	cache->area_use.next_block[0] = sizeof(struct poolmem_cache_area);
	atomic64_add(HEAD_LENGTH, &meta_of(cache)->bytes);
	return 0;
}

void poolmem_area_destroy(struct poolmem_tcache *cache)
{
	atomic64_sub(cache->area_use.end, &meta_of(cache)->bytes);
	poolmem_share_put(cache->share);
	put_pid(cache->process);
}

int poolmem_area_next_block(struct poolmem_tcache *cache, const struct poolmem_class *class,
			    struct poolmem_block *block)
{
	struct poolmem_area_use *use = &cache->area_use;
	unsigned int size = 0;
	bool needs_page;
	u64 *entries;
	u32 offset;

	lockdep_assert_held(&cache->set->holder->lock);

	if (block->length == poolmem_area_max_entries(class))
		return -ENOSPC;
	while (block_lengths[size] <= block->length)
		size++;

	needs_page = use->next_block[size] % PAGE_SIZE == 0;
	offset = needs_page ? use->end : use->next_block[size];
	entries = poolmem_share_reach(cache->share, offset);
	if (!entries)
		return -ENOMEM;
	if (needs_page) {
		use->end += PAGE_SIZE;
		atomic64_add(PAGE_SIZE, &meta_of(cache)->bytes);
	}

	block->entries = entries;
	block->bottom = (offset - sizeof(struct poolmem_cache_area)) / sizeof(u64);
	block->length = block_lengths[size];
	use->next_block[size] = offset + block->length * sizeof(u64);
	return 0;
}
