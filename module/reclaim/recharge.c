// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making a cgroup pay for the free memory that it takes over from another.
 *
 * A page's charge cannot be moved. So the page is punched as it is allocated,
 * and the first touch brings a new one.
 */

#include "reclaim/recharge.h"

#include "os/io.h"
#include "os/pages.h"
#include "os/payers.h"
#include "reclaim/units.h"
#include "reclaim/vacant.h"

/* Moves @offset over free pages, down or up, as far as the edge of its unit. */
static u64 widen(const struct poolmem_space *space, u64 offset, bool down)
{
	const u64 step = down ? -(u64)POOLMEM_PAGE_SIZE : POOLMEM_PAGE_SIZE;
	DECLARE_BITMAP(pages, POOLMEM_CHUNK_PAGES);

	if (offset % POOLMEM_PAGE_SIZE || !(offset % POOLMEM_UNIT_SIZE))
		return offset;

	poolmem_vacant_pages(poolmem_space_find(space, offset), pages);
	while (offset % POOLMEM_UNIT_SIZE &&
	       test_bit((offset - down) % POOLMEM_CHUNK_SIZE / POOLMEM_PAGE_SIZE, pages))
		offset += step;
	return offset;
}

static void punch(struct poolmem_backing *backing, struct poolmem_range range)
{
	poolmem_lru_drain_local();
	poolmem_backing_punch(backing, range);
}

/* Taking the free neighbours too saves splitting a huge page, and lets the new owner have one. */
void poolmem_recharge_pages(struct poolmem_backing *backing, const struct poolmem_space *space,
			    struct poolmem_range range)
{
	if (!poolmem_payers_has_other(backing, range))
		return;

	range.start = widen(space, range.start, true);
	range.end = widen(space, ALIGN(range.end, (u64)POOLMEM_PAGE_SIZE), false);
	punch(backing, range);
}

void poolmem_recharge_slot(struct poolmem_backing *backing, const struct poolmem_span *span,
			   unsigned int slot)
{
	const u64 start = span->offset + slot * span->size;
	struct poolmem_range range;

	/* Small slots look once for each page. */
	if (ALIGN(start, (u64)PAGE_SIZE) >= start + span->size)
		return;

	range = poolmem_vacant_slots(span, slot);
	if (poolmem_payers_has_other(backing, range))
		punch(backing, range);
}
