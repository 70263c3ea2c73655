/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REF_HOLDER_H
#define POOLMEM_REF_HOLDER_H

#include "types.h"

struct poolmem_buffer;
struct poolmem_holder;

/* Gets an array of buffers of one size. User space may be changing the offsets. */
typedef void poolmem_cached_fn(const u64 *offsets, unsigned int count, u32 size, void *context);
typedef void poolmem_queued_fn(const struct poolmem_buffer *buffer, void *context);

/* Only the first two are required. All but release() run under the holder's lock. */
struct poolmem_holder_ops {
	u32 kind;			/* POOLMEM_NODE_* */
	void (*describe)(const struct poolmem_holder *holder, struct poolmem_owner *owner);

	/* Visits the buffers that it holds only to reuse them. */
	void (*visit_cached)(struct poolmem_holder *holder, poolmem_cached_fn *visit,
			     void *context);
	/* Visits each reference that it keeps without a hold, as a queue does. */
	void (*visit_queued)(struct poolmem_holder *holder, poolmem_queued_fn *visit,
			     void *context);
	/* The size of those of them that the holder's bytes leave out. */
	u64 (*uncounted_bytes)(struct poolmem_holder *holder);
	/* Its account_bits have grown, or it has an urgent receipt. Required for receipts. */
	void (*frees_are_awaited)(struct poolmem_holder *holder);
	/* It is closed, and nothing is held back for it. Runs under the holders' lock. */
	void (*release)(struct poolmem_holder *holder);
};

/* Anything but a parent buffer that keeps buffers alive. Reports see only this part. */
struct poolmem_holder {
	const struct poolmem_holder_ops *ops;
	u32 key;			/* among all of the pool's holders; never 0 */
	u32 id;				/* among those of its kind */
	atomic64_t account_bits;	/* the path bits of every account that it has held from */

	struct mutex lock;		/* what follows, and the object around the holder */
	struct list_head holds;
	unsigned int references;
	unsigned int buffers;
	u64 bytes;
	unsigned int inherited_buffers;
	u64 inherited_bytes;
	struct rb_root receipts;	/* see meter.h */
	unsigned int urgent_receipts;
};

struct poolmem_holders {
	struct mutex lock;		/* @all; work that visits every holder also runs under it */
	struct xarray all;		/* by key */
	u32 next_key;
};

/* A macro, so that each kind of holder has a lock class of its own. */
#define poolmem_holder_init(holder, operations) do {		\
	struct poolmem_holder *holder_ = (holder);		\
								\
	holder_->ops = (operations);				\
	mutex_init(&holder_->lock);				\
	INIT_LIST_HEAD(&holder_->holds);			\
} while (0)

void poolmem_holders_init(struct poolmem_holders *holders);
void poolmem_holders_destroy(struct poolmem_holders *holders);

/* Both need the holders' lock. */
int __must_check poolmem_holder_add(struct poolmem_holders *holders, struct poolmem_holder *holder);
void poolmem_holder_remove(struct poolmem_holders *holders, struct poolmem_holder *holder);

#endif
