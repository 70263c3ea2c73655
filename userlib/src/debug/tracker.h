/* SPDX-License-Identifier: MIT */
#ifndef PM_TRACKER_H
#define PM_TRACKER_H

/*
 * A record of each buffer that a handle holds, for leak reports and for the sanitizers.
 * The functions keep errno, and take the lock themselves unless they say otherwise.
 */

#include "../core/handle.h"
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
struct pm_tracker {
	unsigned int sample_one_in;	/* 0: no leak detection */
	bool poisons;			/* if so, every buffer is tracked */
	bool pads;			/* buffers get a red zone */
	bool is_private;		/* the pool can have no other client */
	void *held;			/* a set of struct pm_held */
	size_t held_count;
	void *freed;			/* a set of poisoned ranges; see poison.h */
	struct pm_quarantine *quarantine;

	/* Counts records by address hash, so that freeing an unsampled buffer takes no lock. */
	uint32_t filter[1 << PM_FILTER_BITS];
};

/* The client's first reference, of which @size bytes may be used; 0 means all. */
void pm_tracker_begin(struct poolmem *pool, void *start, size_t size, const char *verb,
		      const void *caller);

/*
 * Drops a reference, and returns the record if that was the last. Pass the result to free(), or
 * to pm_tracker_regain() if the client turns out to keep the reference.
 */
struct pm_held *pm_tracker_lose(struct poolmem *pool, void *buffer);
void pm_tracker_regain(struct poolmem *pool, void *buffer, struct pm_held *lost);
void pm_tracker_lose_all(const struct poolmem *pool);

/* Drops every record and all poison, before the pool is unmapped. */
void pm_tracker_clear(const struct poolmem *pool);

/* In a fork's child. Needs the lock. */
void pm_tracker_mark_inherited(const struct poolmem *pool);

/* These are the hooks of the same names; see struct pm_hooks. */
void pm_tracker_gain(struct poolmem *pool, void *buffer, size_t length, unsigned int state,
		     const char *verb, const void *caller);
bool pm_tracker_resize(struct poolmem *pool, void *buffer, size_t size);
size_t pm_tracker_usable_size(const struct poolmem *pool, const void *buffer);
void pm_tracker_expose(const struct poolmem *pool, void *address);

#pragma GCC visibility pop

#endif
