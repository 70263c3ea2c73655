// SPDX-License-Identifier: GPL-2.0-only
/* Finding the parts of the heap's range that hold no buffer. */

#include "reclaim/vacant.h"

void poolmem_vacant_pages(const struct poolmem_region *region, unsigned long *pages)
{
	if (region->chunk) {
		bitmap_complement(pages, region->chunk->buddy.used, POOLMEM_CHUNK_PAGES);
		return;
	}

	bitmap_fill(pages, POOLMEM_CHUNK_PAGES);
	if (region->huge) {
		const u64 left = region->huge->offset + region->huge->size -
				 poolmem_region_start(region);
		const u32 covered = min_t(u64, left, POOLMEM_CHUNK_SIZE);

		bitmap_clear(pages, 0, DIV_ROUND_UP(covered, POOLMEM_PAGE_SIZE));
	}
}

struct poolmem_range poolmem_vacant_slots(const struct poolmem_span *span, unsigned int slot)
{
	const unsigned int before = find_last_bit(span->taken, slot);
	const unsigned int first = before < slot ? before + 1 : 0;
	const unsigned int end = find_next_bit(span->taken, span->slots, slot + 1);
	const u64 length = end * span->size;

	lockdep_assert_held(&span->arena->lock);

	/* What is left over after the last slot is free too. */
	return (struct poolmem_range){
		span->offset + first * span->size,
		span->offset + (end < span->slots ? length : ALIGN(length, (u64)POOLMEM_PAGE_SIZE)),
	};
}
