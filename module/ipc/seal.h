/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_SEAL_H
#define POOLMEM_IPC_SEAL_H

#include "ipc/lane.h"
#include "tcache/recall.h"

/* The lane of @source, live or not. Needs the holders' lock. */
void poolmem_seal_locked(struct poolmem_channel *source);

/* The rest take that lock, and return once the lanes that they concern are sealed. */

void poolmem_seal_channel(struct poolmem_channel *source);

/* Those to which the buffer at @offset is bound. */
void poolmem_seal_pinning(struct poolmem_channels *channels, u64 offset);

/* The lane that uses @end in @process, or in any process if that is NULL. */
void poolmem_seal_end(struct poolmem_end *end, const struct pid *process);

/* Lane @id, if @client is one of its sides. */
void poolmem_seal_one(struct poolmem_channels *channels, const struct poolmem_holder *client,
		      u32 id);

/* All of @client's lanes. If it @is_closing, none keeps anything pinned for it either. */
void poolmem_seal_client(struct poolmem_channels *channels, const struct poolmem_holder *client,
			 bool is_closing);

/* Those that may keep memory which a recall is after. Returns whether any lane is left. */
bool poolmem_seal_for_recall(struct poolmem_channels *channels, enum poolmem_recall_reason reason);

#endif
