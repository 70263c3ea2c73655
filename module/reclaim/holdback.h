/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_RECLAIM_HOLDBACK_H
#define POOLMEM_RECLAIM_HOLDBACK_H

#include "os/backing.h"
#include "reclaim/users.h"
#include "ref/refs.h"

/* Embedded in a client. From @node on, it is under the reaper's lock. */
struct poolmem_holdback {
	struct poolmem_holder *holder;
	struct poolmem_user_set users;

	struct list_head node;		/* among the reaper's clients, if @is_listed */
	bool is_listed;
	bool is_closing;		/* it has found busy buffers, and may find more */
	unsigned long closed_at;
	struct list_head entries;	/* the buffers that reports show under this client */
	u64 buffers;
	u64 bytes;
};

/* Keeps the buffers of one pool's closed clients from reuse, while I/O can reach them. */
struct poolmem_reaper {
	struct poolmem_refs *refs;
	struct poolmem_backing *backing;
	struct poolmem_users users;
	struct poolmem_work work;
	atomic64_t reclaimed_buffers;
	atomic64_t reclaimed_bytes;

	struct mutex scan_lock;		/* only its owner removes entries */
	struct mutex lock;		/* what follows */
	struct rb_root entries;		/* by offset */
	unsigned long entry_count;
	struct list_head clients;	/* oldest first */
	unsigned int client_count;
	unsigned int closing;		/* clients with is_closing */
	unsigned long scans;
	unsigned long closed_at;	/* when a client last had a busy buffer */
};

void poolmem_reaper_init(struct poolmem_reaper *reaper, struct poolmem_refs *refs,
			 struct poolmem_backing *backing);

/* Frees all that still waits. Nobody may be able to allocate from the pool again. */
void poolmem_reaper_destroy(struct poolmem_reaper *reaper);

/* For a request that finds the range full: frees now what the next scan would. */
void poolmem_reaper_make_room(struct poolmem_reaper *reaper);

/*
 * If that was not enough, and a process has only just died, it pauses and returns true:
 * try again. @pauses starts at 0, and bounds how long one request can be kept trying.
 */
bool poolmem_reaper_await_vanishing(struct poolmem_reaper *reaper, unsigned int *pauses);

void poolmem_holdback_init(struct poolmem_holdback *holdback, struct poolmem_holder *holder);

/* Drops every hold of a closed client. If @mind_io, busy buffers are held back first. */
void poolmem_holdback_close(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback,
			    bool mind_io);

/* Follows it, under the holders' lock. Releases the holder, now or once nothing waits. */
void poolmem_holdback_release(struct poolmem_reaper *reaper, struct poolmem_holdback *holdback);

/* For reports. */
struct poolmem_held_back {
	u64 buffers;
	u64 bytes;
	u64 age_ms;
};

struct poolmem_held_back poolmem_holdback_measure(struct poolmem_reaper *reaper,
						  const struct poolmem_holdback *holdback);
void poolmem_holdback_visit(struct poolmem_reaper *reaper, const struct poolmem_holdback *holdback,
			    poolmem_queued_fn *visit, void *context);

#endif
