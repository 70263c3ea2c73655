/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TYPES_H
#define POOLMEM_TYPES_H

/*
 * Glossary
 *
 * pool		One range of offsets with a budget, backed by one shmem file.
 * heap		The allocator of that range.
 * region	16 MiB of the range: unused, a chunk, or part of a huge buffer.
 * chunk	A region whose pages are managed by a buddy tree.
 * span		Adjacent pages cut into slots: a slab, or a run with one slot.
 * arena	A lock, with the chunks, spans and buffer records that it guards.
 * packed	A heap that places runs across the ends of its chunks.
 * buffer	A slot that is in use, with a reference count.
 * holder	What keeps buffers alive: a client or a channel.
 * hold		One holder's references to one buffer.
 * link		A reference from one buffer, the parent, to another.
 * batch	A series of operations on buffers that shares locking and uncharging.
 * account	What a buffer is charged to until it is freed.
 * client	One open file of the device.
 * tcache	One thread's bins of free buffers, and its return ring.
 * depot	A client's store of magazines: arrays of buffers that overflowed a bin.
 * recall	Taking buffers back from tcaches without waiting for their threads.
 * lane		Shared memory through which one thread lends a channel's buffers to another.
 * seat		One receiver's place in a lane.
 * topic	A broadcast channel. Each subscriber has a channel of its own, as its queue.
 * meter	Counts what a receiving end has taken and its clients still hold.
 * seal		The end of a lane, when its loans become ordinary references.
 * reaper	Holds a closed client's buffers back from reuse while its I/O can reach them.
 * payer	The memory cgroup that a page is charged to.
 * unit		2 MiB of a region: what idle trimming gives back at a time.
 *
 * Lock order
 *
 *	client->attach_lock
 *	  the registry's lock
 *	  reaper->scan_lock, then trimmer->lock, then channels->lock
 *	    holders->lock
 *	      a client's holder->lock (a parent's before its fork's)
 *	        a channel's holder->lock, or a topic's and then a subscriber's
 *	        then links->lock
 *	          reaper->lock, then users->lock or an arena's
 *	          arena->lock (one at a time; also under the arenas' growth_lock)
 *	            space->lock
 *	              the file's i_mmap_rwsem and folio locks, for a punch
 *	            a channel's poll_lock; a meter's lock
 *	            budget->lock
 *	              work->lock
 *
 * No lock is held while waiting for user space or faulting on its memory.
 *
 * Reclaim takes only the spinlocks of the registry's table and of a work, and then
 * waits for a trim. That may need any lock from trimmer->lock on, so allocate
 * under those through os/room.h.
 */

#include <base.h>

#define POOLMEM_CHUNK_PAGES	(POOLMEM_CHUNK_SIZE / POOLMEM_PAGE_SIZE)

/* Bytes [start, end) of a pool. */
struct poolmem_range {
	u64 start;
	u64 end;
};

#endif
