// SPDX-License-Identifier: GPL-2.0-only
/*
 * Allocating kernel memory when the caller's cgroup or the machine is nearly full.
 *
 * Giving back a pool's free pages takes the pool's locks. A task that entered
 * reclaim with one of them would keep those pages from everyone, and the OOM
 * killer would come next. So where memory may be short, allocations under a lock
 * do not reclaim. They may overdraw the cgroup a little, and the task reclaims at
 * the start of its next call, as with memory.high.
 */

#include <linux/sizes.h>
#include <linux/swap.h>

#include "os/cgroup.h"
#include "os/room.h"

#define SHORT_BELOW_SHARE	8	/* of RAM */
#define MAX_OVERDRAFT		((long)(SZ_4M >> PAGE_SHIFT))
#define MAX_OVERDRAWN_SIZE	SZ_256K
#define MAX_STOCK		128	/* pages: twice MEMCG_CHARGE_BATCH */
#define NO_LIMIT		LONG_MAX

/* __GFP_HIGH lets the charge pass memory.max. */
#define GFP_OVERDRAW	(GFP_NOWAIT | __GFP_HIGH | __GFP_NOMEMALLOC | __GFP_ACCOUNT | __GFP_NOWARN)

#ifdef CONFIG_MEMCG
/* In pages, below the tightest memory.max. It is negative if that is overdrawn. */
static long cgroup_room(void)
{
	struct mem_cgroup *memcg;
	long room = NO_LIMIT;

	rcu_read_lock();
	poolmem_for_each_cgroup(memcg, poolmem_cgroup_current()) {
		const unsigned long limit = READ_ONCE(memcg->memory.max);

		if (limit != PAGE_COUNTER_MAX)
			room = min_t(long, room, limit - page_counter_read(&memcg->memory));
	}
	rcu_read_unlock();
	return room;
}

/* Past memory.high, an allocation that may block sleeps for up to seconds. */
static bool is_throttled(void)
{
	return current->memcg_nr_pages_over_high;
}
#else
static long cgroup_room(void)
{
	return NO_LIMIT;
}

static bool is_throttled(void)
{
	return false;
}
#endif

bool poolmem_room_is_short(void)
{
	const long low = totalram_pages() / SHORT_BELOW_SHARE;

	/* The first is the cheaper. */
	return global_zone_page_state(NR_FREE_PAGES) <= low && si_mem_available() <= low;
}

gfp_t poolmem_room_gfp(void)
{
	const long room = cgroup_room();

	if (room < -MAX_OVERDRAFT)
		return GFP_KERNEL_ACCOUNT;
	if (room != NO_LIMIT || is_throttled() || poolmem_room_is_short())
		return GFP_OVERDRAW;
	return GFP_KERNEL_ACCOUNT;
}

void *poolmem_room_alloc(size_t size, gfp_t more)
{
	if (size > MAX_OVERDRAWN_SIZE || poolmem_room_gfp() != GFP_OVERDRAW)
		return kvmalloc(size, GFP_KERNEL_ACCOUNT | more);

	/* The second may reclaim, but it waits for no trim, and overdraws rather than kill. */
	return kmalloc(size, GFP_OVERDRAW | more) ?:
	       kvmalloc(size, GFP_OVERDRAW | GFP_KERNEL | __GFP_RETRY_MAYFAIL | more);
}

/* Modules can start a cgroup's reclaim only by charging it, past what this CPU has in stock. */
void poolmem_room_settle(void)
{
	unsigned int tries = MAX_STOCK;
	struct page *page;
	LIST_HEAD(pages);

	while (unlikely(cgroup_room() < 0) && tries--) {
		page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
		if (!page)
			break;
		list_add(&page->lru, &pages);
	}
	while ((page = list_first_entry_or_null(&pages, struct page, lru))) {
		list_del(&page->lru);
		__free_page(page);
	}
}

bool poolmem_room_make(size_t bytes)
{
	const long pages = DIV_ROUND_UP(bytes, PAGE_SIZE);
	void *probe;
	bool fits;

	if (cgroup_room() >= pages)
		return true;

	/* Twice as much, so that the next calls need not reclaim again. */
	probe = kvmalloc_array(2, bytes, GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	fits = probe;
	kvfree(probe);
	return fits || cgroup_room() >= pages;
}
