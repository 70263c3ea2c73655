// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "model.h"

static void mark(const struct model *model, int without, bool *is_reached)
{
	bool changed = true;
	int i, j;

	memset(is_reached, 0, BUFFERS * sizeof(*is_reached));
	for (i = 0; i < BUFFERS; i++)
		for (j = 0; j < CLIENTS; j++)
			is_reached[i] |= j != without && model->buffers[i].holds[j];
	for (i = 0; i < CHANNELS; i++)
		for (j = 0; j < model->queued[i]; j++)
			is_reached[model->queues[i][j]] |= CHANNEL_NODE(i) != without;
	if (without >= BUFFER_NODE(0))
		is_reached[without - BUFFER_NODE(0)] = false;

	while (changed) {
		changed = false;
		for (i = 0; i < model->link_count; i++) {
			const int child = model->links[i].child;

			if (is_reached[model->links[i].parent] && !is_reached[child] &&
			    BUFFER_NODE(child) != without) {
				is_reached[child] = true;
				changed = true;
			}
		}
	}
}

uint64_t model_live_bytes(const struct model *model, int node)
{
	bool is_reached[BUFFERS];
	uint64_t bytes = 0;
	int i;

	mark(model, node, is_reached);
	for (i = 0; i < BUFFERS; i++)
		bytes += is_reached[i] ? model->buffers[i].size : 0;
	return bytes;
}

void model_sweep(struct model *model)
{
	bool is_reached[BUFFERS];
	int i, kept = 0;

	mark(model, NO_NODE, is_reached);
	for (i = 0; i < BUFFERS; i++)
		model->buffers[i].is_live = is_reached[i];
	for (i = 0; i < model->link_count; i++)
		if (is_reached[model->links[i].parent])
			model->links[kept++] = model->links[i];
	model->link_count = kept;
}

uint64_t model_charged(const struct model *model, unsigned int account)
{
	const struct model_buffer *buffer;
	uint64_t bytes = 0;

	for (buffer = model->buffers; buffer < model->buffers + BUFFERS; buffer++)
		bytes += buffer->is_live && buffer->account == account ? buffer->size : 0;
	return bytes;
}

bool model_is_linked(const struct model *model, int buffer)
{
	int i;

	for (i = 0; i < model->link_count; i++)
		if (model->links[i].child == buffer)
			return true;
	return false;
}

bool model_overlaps(const struct model *model, uint64_t offset, uint64_t size)
{
	const struct model_buffer *buffer;

	for (buffer = model->buffers; buffer < model->buffers + BUFFERS; buffer++)
		if (buffer->is_live && offset < buffer->offset + buffer->size &&
		    buffer->offset < offset + size)
			return true;
	return false;
}

int model_find(const struct model *model, uint64_t offset)
{
	int i = BUFFERS;

	while (--i >= 0 && !(model->buffers[i].is_live && model->buffers[i].offset == offset))
		;
	return i;
}

int model_find_unused(const struct model *model)
{
	int i = BUFFERS;

	while (--i >= 0 && model->buffers[i].is_live)
		;
	return i;
}

int model_dequeue(struct model *model, int channel)
{
	int *queue = model->queues[channel];
	const int buffer = queue[0];

	memmove(queue, queue + 1, --model->queued[channel] * sizeof(*queue));
	return buffer;
}
