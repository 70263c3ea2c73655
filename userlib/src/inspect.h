/* SPDX-License-Identifier: MIT */
#ifndef PM_INSPECT_H
#define PM_INSPECT_H

/*
 * Following each buffer that a handle holds, for leak detection and the sanitizers.
 *
 * An inspected handle never opens the fast path, and the slow paths call these.
 * They report a gain after it, and a loss before it, since another thread may
 * get the same buffer at once. All keep errno, and need pool->inspector.
 */

#include "handle.h"
#include "ranges.h"
#include "trace.h"

#pragma GCC visibility push(hidden)

#define PM_FILTER_BITS	12

struct pm_held {
	struct pm_range buffer;		/* all of it */
	size_t size;			/* what the program may use */
	size_t references;
	const struct pm_trace *trace;	/* NULL unless it was sampled */
	uint64_t since_ns;
	bool is_inherited;
};

/* What changes is under the lock. */
struct pm_inspector {
	uint64_t pool_id;
	unsigned int sample_one_in;	/* 0: no leak detection */
	bool poisons;			/* if so, every buffer is followed */
	bool pads;
	bool is_private;		/* the pool can have no other client */
	void *held;			/* a set of struct pm_held */
	size_t held_count;
	void *graves;
	struct pm_quarantine *quarantine;

	/* Held buffers by hash, so that freeing one that was not sampled takes no lock. */
	uint32_t filter[1 << PM_FILTER_BITS];
};

/* Sets pool->inspector if the environment or a sanitizer calls for one. */
int pm_inspect_open(struct poolmem *pool, uint64_t pool_id, bool is_private);
void pm_inspect_close(struct poolmem *pool);

/* The size to ask for, so that poison can follow the buffer. */
size_t pm_inspect_pad(const struct poolmem *pool, size_t size);

void pm_inspect_allocated(struct poolmem *pool, void *buffer, size_t size, const void *caller);

/* @state is the one before. At least @length bytes are in use. */
void pm_inspect_gained(struct poolmem *pool, void *buffer, size_t length, unsigned int state,
		       const char *verb, const void *caller);

/* Returns whether the buffer went into quarantine, which is as good as freed. */
bool pm_inspect_free(struct poolmem *pool, void *buffer);
void pm_inspect_free_all(struct poolmem *pool);

/* For a loss that may fail. Pass what it returns to free(), or else to pm_inspect_regain(). */
struct pm_held *pm_inspect_lose(struct poolmem *pool, void *buffer);
void pm_inspect_regain(struct poolmem *pool, void *buffer, struct pm_held *lost);

/* Returns false if the buffer has to move instead. */
bool pm_inspect_resize(struct poolmem *pool, void *buffer, size_t size);

/* How much of a held buffer is not poisoned; 0 if that is all of it. */
size_t pm_inspect_usable_size(const struct poolmem *pool, const void *buffer);

/* The program may be about to read other clients' buffers: at @address, or anywhere if NULL. */
void pm_inspect_look(const struct poolmem *pool, void *address);

/* The pool may get other clients. */
void pm_inspect_share(const struct poolmem *pool);

/* Both need the lock. */
void pm_inspect_before_fork(const struct poolmem *pool);
void pm_inspect_in_child(const struct poolmem *pool);

#pragma GCC visibility pop

#endif
