/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_DELIVER_H
#define POOLMEM_DELIVER_H

#include "ipc/channel.h"

/* Both need the source's lock. */

/*
 * Adds a message to each queue of @source, or to none: then it gives the error of
 * poolmem_queue_find_room(). It sets the message's bytes. The caller holds its buffer.
 */
int __must_check poolmem_deliver(struct poolmem_batch *batch, struct poolmem_channel *source,
				 struct poolmem_queued *message);

/* Adds a message to the history of @topic, which keeps one. */
void poolmem_deliver_to_history(struct poolmem_batch *batch, struct poolmem_channel *topic,
				const struct poolmem_queued *message);

#endif
