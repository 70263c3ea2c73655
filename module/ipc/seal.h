/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IPC_SEAL_H
#define POOLMEM_IPC_SEAL_H

#include "ipc/lane.h"
#include "tcache/recall.h"

/* Each takes the holders' lock, and returns once the lanes that it concerns are sealed. */

void poolmem_seal_channel(struct poolmem_channel *channel);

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
