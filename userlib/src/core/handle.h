/* SPDX-License-Identifier: MIT */
#ifndef PM_HANDLE_H
#define PM_HANDLE_H

#include <float.h>
#include <pthread.h>

#include <poolmem.h>

#include "lock.h"
#include "util.h"

#pragma GCC visibility push(hidden)

/*
 * A size is mapped to its class in two steps: to a cell by arithmetic, and from there by
 * table. Each doubling of the size has 16 cells, so all sizes of a cell have the same class.
 */
#define PM_CELL_SHIFT	(FLT_MANT_DIG - 1 - 4)
#define PM_SIZE_CELLS	(1 << (32 - PM_CELL_SHIFT))

/* The most offsets or messages that one ioctl is given; they are staged on the stack. */
#define PM_STRIDE	256

/* A handle can receive on this many lanes at once, since each takes one value of the states. */
#define PM_BORROWING_LANES	32

/* A handle: one client of a pool. The fast paths read only the first group of fields. */
struct poolmem {
	char *base;
	uint8_t *states;		/* see states.h */
	uintptr_t covered;		/* how many 16-byte slots, from offset 0, have a state */
	uint8_t class_of[PM_SIZE_CELLS];

	int fd;				/* -1 once the handle has no client */
	uint64_t id;			/* the pool's number in reports */
	uint64_t client;		/* and the client's, within the pool */
	size_t length;
	bool is_writable;
	bool uses_caches;
	bool is_inherited;		/* by the children of fork() */
	bool is_replaced;		/* @base no longer maps the pool; see mapping.h */
	bool cannot_cover;		/* growing the state table failed; @covered is final */
	uint32_t class_sizes[POOLMEM_MAX_CLASS + 1];
	size_t cache_length;

	/* Both are NULL unless the handle is being debugged; see hooks.h. */
	const struct pm_hooks *hooks;
	struct pm_tracker *tracker;

	/* Under the lock. */
	struct pm_link handles;
	struct pm_list caches;
	struct pm_lane *borrowing_lanes[PM_BORROWING_LANES];	/* a loan keeps its entry as it is */
	uint32_t last_cache_id;
	bool is_ready;			/* fully set up */
	int child_fd;			/* during a fork: the child's client, or -1 */
	uint64_t child_client;		/* and its id */
	bool has_inherited_loans;	/* in the child */

	size_t references;		/* see pm_handle_get() */
};

/*
 * A handle is built in steps: create it, attach its client to a pool (see attach.h) unless it
 * came from an invitation, set it up, and publish it. It can be destroyed after any step.
 */

/* Checks @options. With a negative @invitation, it opens the device for a new client. */
struct poolmem *pm_handle_create(int invitation, const struct poolmem_options *options);
int pm_handle_set_up(struct poolmem *pool, const struct poolmem_options *options);
void pm_handle_publish(struct poolmem *pool, const char *label);

/* Keeps errno. */
void pm_handle_destroy(struct poolmem *pool, bool close_fd);

/*
 * For a handle that has lost its client and its caches, and that no other thread can see. From
 * now on every call goes to the kernel with descriptor -1, and so fails with EBADF.
 */
void pm_handle_disconnect(struct poolmem *pool);

/*
 * Segments and views may outlive poolmem_close(), so they count as references to the handle.
 * A reference keeps only the struct and the address range, not the client or the pool's memory.
 * Putting one keeps errno.
 */
struct poolmem *pm_handle_get(struct poolmem *pool);
void pm_handle_put(struct poolmem *pool);

/* By a segment or a view. The handle has not been destroyed yet. */
static inline bool pm_handle_is_referenced(const struct poolmem *pool)
{
	return load_acquire(&pool->references) > 1;
}

/* An address below the pool wraps around, so one comparison checks both bounds. */
static inline uintptr_t pm_offset(const struct poolmem *pool, const void *address)
{
	return (uintptr_t)address - (uintptr_t)pool->base;
}

/* Any size has a cell. Those of 0 and of huge sizes have no class. */
static inline size_t pm_size_cell(size_t size)
{
	/*
	 * A float is exact below 2^24. Its sign, exponent and the top four bits of its mantissa
	 * are the cell, which takes three instructions and no branch.
	 */
	const float last = (intptr_t)(size - 1);
	uint32_t bits;

	memcpy(&bits, &last, sizeof(bits));
	return bits >> PM_CELL_SHIFT;
}

#pragma GCC visibility pop

#endif
