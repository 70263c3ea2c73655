/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_REF_REFS_H
#define POOLMEM_REF_REFS_H

#include "budget/account.h"
#include "heap/heap.h"
#include "ref/holder.h"
#include "ref/link.h"
#include "util/settings.h"

/* The references to one pool's buffers. A buffer's last one frees and uncharges it. */
struct poolmem_refs {
	struct poolmem_heap *heap;
	struct poolmem_budget *budget;
	struct poolmem_work *idle_work;		/* NULL if the pool never gives RAM back */
	struct poolmem_work *unshare_work;	/* see poolmem_refs_note_unshared() */
	u32 pool_id;
	struct poolmem_holders holders;
	struct poolmem_links links;
	atomic64_t allocated_bytes;
	atomic64_t held_back_bytes;		/* the part of it that no account is charged for */
	atomic64_t peak_bytes;
};

/* Call it after anything that may leave memory for the idle timer to give back. */
static inline void poolmem_refs_arm_idle(struct poolmem_refs *refs)
{
	if (!refs->idle_work)
		return;

	/* As in poolmem_work_queue(), whose lock this spares nearly every free. */
	smp_mb();
	if (!poolmem_work_is_pending(refs->idle_work))
		poolmem_work_queue(refs->idle_work, poolmem_idle_period());
}

/* A buffer has lost a reference but not its last, so dropping the others may now serve a waiter. */
static inline void poolmem_refs_note_unshared(struct poolmem_refs *refs)
{
	struct poolmem_work *work = READ_ONCE(refs->unshare_work);

	if (work && atomic64_read(&refs->budget->starved_bits))
		poolmem_work_queue(work, 1);
}

/* Could freeing something that @holder holds serve a waiter? */
static inline bool poolmem_holder_is_awaited(const struct poolmem_holder *holder,
					     const struct poolmem_refs *refs)
{
	return atomic64_read(&holder->account_bits) & atomic64_read(&refs->budget->starved_bits);
}

#endif
