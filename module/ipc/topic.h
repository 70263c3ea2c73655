/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_TOPIC_H
#define POOLMEM_TOPIC_H

#include "ipc/channel.h"

/* These need the lock of the pool's channels. */

/* The topic must have no history yet. */
int __must_check poolmem_topic_set_history(struct poolmem_channel *topic, unsigned int messages);

/* The queue starts with as much of its topic's history as it has room for. */
void poolmem_topic_subscribe(struct poolmem_channel *queue);
void poolmem_topic_unsubscribe(struct poolmem_channel *queue);

#endif
