/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HOST_MODEL_H
#define HOST_MODEL_H

/* Who holds what, kept as naively as can be: no counts, and liveness by mark and sweep. */

#include <stdbool.h>
#include <stdint.h>

#define CLIENTS		4
#define CHANNELS	2
#define DEPTH		5
#define BUFFERS		200
#define LINKS		100

/* Holders are numbered: clients, then channels, then buffers. */
#define CHANNEL_NODE(channel)	(CLIENTS + (channel))
#define BUFFER_NODE(buffer)	(CLIENTS + CHANNELS + (buffer))
#define NO_NODE			(-1)

struct model {
	struct model_buffer {
		bool is_live;
		uint64_t offset, size;
		unsigned int account;
		unsigned int holds[CLIENTS];
	} buffers[BUFFERS];
	struct {
		int parent, child;
	} links[LINKS];
	int link_count;
	int queues[CHANNELS][DEPTH + 1];
	int queued[CHANNELS];
};

/* The bytes that would be live without @node. */
uint64_t model_live_bytes(const struct model *model, int node);
void model_sweep(struct model *model);

uint64_t model_charged(const struct model *model, unsigned int account);
bool model_is_linked(const struct model *model, int buffer);
bool model_overlaps(const struct model *model, uint64_t offset, uint64_t size);

/* The live buffer at @offset, or an unused one; -1 if there is none. */
int model_find(const struct model *model, uint64_t offset);
int model_find_unused(const struct model *model);

int model_dequeue(struct model *model, int channel);

#endif
