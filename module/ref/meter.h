/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REF_METER_H
#define POOLMEM_REF_METER_H

#include "ref/refs.h"

/* Counts the bytes that holders have been given from one source, and still hold. */
struct poolmem_meter {
	struct kref kref;		/* its owner's, and one for each receipt */
	atomic64_t bytes;
	bool is_urgent;			/* someone may be waiting for it to fall */
	struct list_head node;		/* for its owner */

	spinlock_t lock;		/* @waits */
	wait_queue_head_t *waits[2];	/* woken when it falls; or NULL */
};

/* One reference that a meter counts. */
struct poolmem_receipt {
	struct rb_node node;		/* among its holder's, by buffer and level */
	const struct poolmem_buffer *buffer;
	unsigned int level;		/* it ends when the holder has fewer references than this */
	u64 bytes;
	struct poolmem_meter *meter;
};

struct poolmem_meter *poolmem_meter_create(void);
void poolmem_meter_set_waits(struct poolmem_meter *meter, wait_queue_head_t *first,
			     wait_queue_head_t *second);
void poolmem_meter_put(struct poolmem_meter *meter);

/* Both need the holder's lock. The first takes over @receipt, which is the pool's metadata. */
void poolmem_meter_add(struct poolmem_holder *holder, struct poolmem_receipt *receipt);
void poolmem_meter_note_drop(struct poolmem_refs *refs, struct poolmem_holder *holder,
			     const struct poolmem_buffer *buffer, unsigned int references_left);

#endif
