/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_RECALL_H
#define POOLMEM_RECALL_H

#include "types.h"

/* Takes back what could serve the pool's waiters, and has it kept out of the caches. */
void poolmem_recall_starved(struct poolmem_pool *pool);
void poolmem_recall_starved_later(struct poolmem_pool *pool);
void poolmem_recall_work(struct work_struct *work);

void poolmem_recall_rings(struct poolmem_pool *pool);
void poolmem_recall_all(struct poolmem_pool *pool);

/* Takes back what has gone unused for @period. Returns whether to look again. */
bool poolmem_recall_idle(struct poolmem_pool *pool, unsigned long period);

/* These two need the client's lock. The first gives -EAGAIN if a thread is busy. */
int __must_check poolmem_recall_client(struct poolmem_client *client);
void poolmem_recall_note_account(struct poolmem_client *client,
				 const struct poolmem_account *account);

#endif
