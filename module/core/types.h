/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TYPES_H
#define POOLMEM_TYPES_H

/*
 * pool		One range of offsets with a budget, backed by one file.
 * region	16 MiB of that range: free, a chunk, or part of a huge buffer.
 * unit		2 MiB of a region: what idle trimming gives back at a time.
 * chunk	A region under a buddy tree of pages.
 * span		Adjacent pages cut into slots: a slab, or a run with one slot.
 * arena	A lock, with chunks and their spans. It guards their buffers too.
 * client	One open file. It has a hold, with a count, on each of its buffers.
 * account	What a buffer is charged to until it is freed.
 * cache	One thread's stacks of free buffers and its return ring.
 * depot	A client's overflow from its caches.
 * pass		One walk over buffers, which carries the arena lock along.
 *
 * Lock order:
 *
 *	client->attach_lock
 *	  pool->channels_lock
 *	    the registry
 *	  pool->trim_lock
 *	    pool->clients_lock
 *	      client->lock (a parent's before its fork's)
 *	        channel->lock (after pool->channels_lock)
 *	        pool->links_lock
 *	          arena->lock (one at a time)
 *	            space->lock
 *	            budget->lock
 *
 * None is held while waiting for user space or faulting on its memory, and
 * only the first and trim_lock while the backing file's inode is locked.
 */

#include "base.h"

#define POOLMEM_CHUNK_PAGES	(POOLMEM_CHUNK_SIZE / POOLMEM_PAGE_SIZE)
#define POOLMEM_UNIT_SIZE	(2 << 20)
#define POOLMEM_UNIT_PAGES	(POOLMEM_UNIT_SIZE / POOLMEM_PAGE_SIZE)
#define POOLMEM_REGION_UNITS	(POOLMEM_CHUNK_SIZE / POOLMEM_UNIT_SIZE)

struct poolmem_account;
struct poolmem_arena;
struct poolmem_buffer;
struct poolmem_cache;
struct poolmem_chunk;
struct poolmem_client;
struct poolmem_end;
struct poolmem_link;
struct poolmem_pass;
struct poolmem_pool;
struct poolmem_span;

/* Bytes [start, end) of a pool. */
struct poolmem_range {
	u64 start;
	u64 end;
};

#endif
