// SPDX-License-Identifier: GPL-2.0-only
/*
 * Trimming pools when the machine or a cgroup is short of memory.
 *
 * Reclaim also runs whenever the page cache is full, and a steady load must not
 * pay for that. So the early shrinker acts only when the machine is short, and
 * the late one only when reclaim is about to fail. Both leave the work to other
 * threads, since trimming takes locks that a task in reclaim may hold.
 */

#include <linux/list_lru.h>
#include <linux/sched/mm.h>

#include "compat.h"
#include "os/cgroup.h"
#include "os/room.h"
#include "os/shmem.h"
#include "pool/registry.h"
#include "shrinker.h"
#include "tcache/recall.h"

/* The trim may need a lock of the waiter's. Reclaim comes back dozens of times before it kills. */
#define WAIT_MS		100

static struct shrinker *early, *late;
static struct kmem_cache *token_cache;
static struct list_lru tokens;

static bool is_routine_reclaim(void)
{
	return (current->flags & PF_MEMALLOC) && !poolmem_room_is_short();
}

static void add_estimate(struct poolmem_pool *pool, void *bytes)
{
	*(u64 *)bytes += poolmem_pressure_estimate(&pool->pressure);
}

static unsigned long count_early(struct shrinker *unused, struct shrink_control *control)
{
	u64 bytes = 0;

	if (!is_routine_reclaim())
		poolmem_registry_visit(add_estimate, &bytes);
	return bytes >> PAGE_SHIFT;
}

static void hint(struct poolmem_pool *pool, void *unused)
{
	poolmem_pressure_hint(&pool->pressure);
}

static unsigned long scan_early(struct shrinker *unused, struct shrink_control *control)
{
	poolmem_registry_visit(hint, NULL);
	return SHRINK_STOP;
}

struct demand {
	struct mem_cgroup *memcg;
	s64 ticket;
	bool is_served;
	s64 trimmed_bytes;
};

static bool concerns(const struct demand *demand, struct poolmem_pool *pool)
{
	return pool->trimmer.is_enabled && (poolmem_cgroup_is_root(demand->memcg) ||
					    poolmem_payers_include(pool->backing, demand->memcg));
}

static void start_trim(struct poolmem_pool *pool, void *context)
{
	if (concerns(context, pool))
		poolmem_pressure_demand(&pool->pressure);
}

static void look_at_trim(struct poolmem_pool *pool, void *context)
{
	struct demand *demand = context;

	if (!concerns(demand, pool))
		return;
	demand->is_served &= poolmem_pressure_has_served(&pool->pressure, demand->ticket);
	demand->trimmed_bytes += atomic64_read(&pool->trimmer.trimmed_bytes);
}

static bool is_served(struct demand *demand)
{
	demand->is_served = true;
	demand->trimmed_bytes = 0;
	poolmem_registry_visit(look_at_trim, demand);
	return demand->is_served;
}

/*
 * All pools count as one object, which reclaim scans only at its last two
 * priorities. No estimate will do here: caches and untouched buffers hide free
 * pages, and SHRINK_EMPTY would make the cgroup forget this shrinker.
 */
static unsigned long count_late(struct shrinker *unused, struct shrink_control *control)
{
	if (current_is_kswapd())
		return 0;
	return !poolmem_cgroup_is_root(control->memcg) || !is_routine_reclaim();
}

/* Without the wait, the OOM killer would often be first. */
static unsigned long scan_late(struct shrinker *unused, struct shrink_control *control)
{
	struct demand demand = { .memcg = control->memcg, .ticket = poolmem_pressure_ticket() };
	s64 before;

	if (is_served(&demand))
		return SHRINK_STOP;

	before = demand.trimmed_bytes;
	poolmem_registry_visit(start_trim, &demand);
	/* Such a charge passes the limit anyway, and it may come from under a pool's lock. */
	if (control->gfp_mask & __GFP_HIGH)
		return SHRINK_STOP;

	wait_event_killable_timeout(poolmem_pressure_served, is_served(&demand),
				    msecs_to_jiffies(WAIT_MS));
	if (demand.trimmed_bytes > before)
		mm_account_reclaimed_pages((demand.trimmed_bytes - before) >> PAGE_SHIFT);
	return SHRINK_STOP;
}

/*
 * A cgroup's reclaim calls only the shrinkers that have had an object of its own
 * on a list_lru, until they report SHRINK_EMPTY. Modules have no other way in.
 */
static int enlist(struct mem_cgroup *memcg)
{
	struct mem_cgroup *before = set_active_memcg(memcg);
	struct list_head *token = kmem_cache_alloc_lru(token_cache, &tokens, GFP_KERNEL);

	set_active_memcg(before);
	if (!token)
		return -ENOMEM;

	INIT_LIST_HEAD(token);
	list_lru_add_obj(&tokens, token);
	list_lru_del_obj(&tokens, token);
	kmem_cache_free(token_cache, token);
	return 0;
}

/* The cgroups above count too: they go on paying when this one is removed. */
int poolmem_shrinker_add_caller(struct poolmem_pool *pool)
{
	struct mem_cgroup *own, *memcg;
	int err = 0;

	if (!pool->trimmer.is_enabled)
		return 0;

	own = get_mem_cgroup_from_mm(current->mm);
	poolmem_units_note_cgroup(&pool->trimmer.units, poolmem_cgroup_serial(own));
	poolmem_for_each_cgroup(memcg, own)
		if (!err && !poolmem_payers_include(pool->backing, memcg))
			err = enlist(memcg) ?: poolmem_payers_add(pool->backing, memcg);
	mem_cgroup_put(own);
	return err;
}

/* What a client cached before it moved would be reused at its old cgroup's expense. */
static int empty_caches(struct poolmem_client *client)
{
	int err;

	mutex_lock(&client->holder.lock);
	err = poolmem_recall_client(&client->tcaches);
	mutex_unlock(&client->holder.lock);
	return err;
}

/* After a failure, the client's next call tries again. */
void poolmem_shrinker_follow(struct poolmem_client *client)
{
	struct poolmem_pool *pool = poolmem_client_pool(client);
	const unsigned long last = READ_ONCE(client->cgroup);
	unsigned long serial;

	rcu_read_lock();
	serial = poolmem_cgroup_serial(poolmem_cgroup_current());
	rcu_read_unlock();

	if (likely(serial == last) || !pool || poolmem_shrinker_add_caller(pool))
		return;
	/* A thread that is busy empties its cache itself, when it goes on. */
	if (last && pool->trimmer.is_enabled)
		empty_caches(client);
	WRITE_ONCE(client->cgroup, serial);
}

static struct shrinker *create_shrinker(unsigned int flags, typeof(count_late) *count,
					typeof(scan_late) *scan)
{
	struct shrinker *shrinker = shrinker_alloc(flags, KBUILD_MODNAME);

	if (!shrinker)
		return NULL;

	shrinker->count_objects = count;
	shrinker->scan_objects = scan;
	if (!poolmem_shrinker_register(shrinker))
		return shrinker;
	shrinker_free(shrinker);
	return NULL;
}

int poolmem_shrinker_init(void)
{
	token_cache = kmem_cache_create("poolmem_token", sizeof(struct list_head), 0, SLAB_ACCOUNT,
					NULL);
	if (!token_cache)
		return -ENOMEM;
	early = create_shrinker(0, count_early, scan_early);
	if (!early)
		goto destroy_cache;
	late = create_shrinker(SHRINKER_MEMCG_AWARE, count_late, scan_late);
	if (!late)
		goto free_early;
	if (!list_lru_init_memcg(&tokens, late))
		return 0;

	shrinker_free(late);
free_early:
	shrinker_free(early);
destroy_cache:
	kmem_cache_destroy(token_cache);
	return -ENOMEM;
}

void poolmem_shrinker_exit(void)
{
	list_lru_destroy(&tokens);
	shrinker_free(late);
	shrinker_free(early);
	kmem_cache_destroy(token_cache);
}
