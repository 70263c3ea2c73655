/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_POOL_H
#define POOLMEM_POOL_H

#include "arena.h"
#include "budget.h"
#include "platform.h"
#include "settings.h"
#include "space.h"

/* Counters that belong to no arena; see struct poolmem_totals. */
struct poolmem_counters {
	atomic64_t failures;
	atomic64_t ioctls_of_departed;
	atomic64_t recalls;
	atomic64_t trims;
	atomic64_t trimmed_bytes;
	atomic64_t trim_ns;
	atomic64_t reclaimed_buffers;
	atomic64_t reclaimed_bytes;
};

/*
 * Open clients and channels are its users, and it leaves the registry with the
 * last. Each of them, and each observer, also has a reference to its memory.
 */
struct poolmem_pool {
	u32 id;
	u32 flags;			/* POOLMEM_POOL_* */
	u32 creator;			/* a user id */
	unsigned int users;		/* under the registry's lock */
	struct kref kref;
	bool is_dying;			/* its work must not start again */
	struct poolmem_key *key;	/* NULL if anonymous */
	struct poolmem_backing *backing;
	void *publication;		/* the platform's */
	struct poolmem_classes classes;

	struct poolmem_space space;
	struct poolmem_arenas arenas;
	struct poolmem_budget budget;
	atomic64_t allocated_bytes;
	atomic64_t peak_bytes;
	atomic64_t metadata_bytes;
	atomic64_t chunks_created;

	struct mutex clients_lock;	/* @clients; also lets one recall run at a time */
	struct xarray clients;
	u32 next_client;
	unsigned int client_count;	/* of those that are open */
	unsigned long reap_due;

	struct mutex channels_lock;	/* @channels, and who may open or end one */
	struct xarray channels;
	u32 next_channel;
	unsigned int channel_count;

	struct mutex links_lock;	/* adding links, and walking them */
	atomic64_t links;
	u64 link_walk;			/* the latest */

	struct mutex trim_lock;		/* one trimmer at a time owns the fence */
	struct delayed_work idle_work;
	struct delayed_work reap_work;
	struct delayed_work orphan_work;
	struct delayed_work pressure_work;
	unsigned long pressed_at;
	struct work_struct recall_work;

	struct poolmem_counters counters;
};

struct poolmem_pool *poolmem_pool_create(const struct poolmem_ioc_attach *options);
void poolmem_pool_put(struct poolmem_pool *pool);

static inline bool poolmem_pool_trims(const struct poolmem_pool *pool)
{
	return !(pool->flags & POOLMEM_POOL_NO_TRIM);
}

/* Zeroed memory for the books, charged to the caller's cgroup and counted. */
void *poolmem_meta_alloc(struct poolmem_pool *pool, size_t size);
void poolmem_meta_free(struct poolmem_pool *pool, void *memory, size_t size);

#endif
