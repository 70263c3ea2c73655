// SPDX-License-Identifier: GPL-2.0-only
/* Runs a trace's steps on the module, and reads the outcome from the module's reports. */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "player.h"

struct buffer {
	const char *id;
	uint64_t offset;
	int64_t chunk;
};

static void *must_have(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

static int compare_ids(const void *a, const void *b)
{
	return strcmp(((const struct buffer *)a)->id, ((const struct buffer *)b)->id);
}

/* No buffer is ever touched, so the largest budget costs no RAM. */
void player_start(struct player *player)
{
	struct poolmem_ioc_attach attach = {
		.size = sizeof(attach),
		.pool_flags = POOLMEM_POOL_CLASSIC | POOLMEM_POOL_NO_TRIM,
		.arenas = 1,
		.budget = POOLMEM_MAX_BUDGET,
		.range = POOLMEM_MAX_RANGE,
	};

	*player = (struct player){ .fd = open(POOLMEM_DEVICE, O_RDWR | O_CLOEXEC) };
	if (player->fd < 0 || ioctl(player->fd, POOLMEM_IOC_ATTACH, &attach))
		err(EXIT_FAILURE, POOLMEM_DEVICE);
}

void player_stop(struct player *player)
{
	close(player->fd);
	tdestroy(player->buffers, free);
	free(player->report);
}

static void take_report(struct player *player)
{
	for (;;) {
		struct poolmem_ioc_report request = {
			.size = sizeof(request),
			.types = 1U << POOLMEM_RECORD_CHUNK | 1U << POOLMEM_RECORD_HUGE,
			.records = (uintptr_t)player->report,
			.capacity = player->report_capacity,
		};

		if (ioctl(player->fd, POOLMEM_IOC_REPORT, &request))
			err(EXIT_FAILURE, "POOLMEM_IOC_REPORT");
		player->report_length = request.length;
		if (request.length <= request.capacity)
			return;
		player->report_capacity = 2 * request.length;
		player->report = must_have(realloc(player->report, player->report_capacity));
	}
}

/* Sets NCHUNKS, and where @offset lies, if that is in a chunk or starts a huge buffer. */
static bool locate(struct player *player, uint64_t offset, int64_t *field)
{
	const struct poolmem_record *record;
	bool found = false;
	size_t at;

	take_report(player);
	field[NCHUNKS] = 0;
	for (at = 0; at < player->report_length; at += record->length) {
		const struct poolmem_chunk_record *chunk = player->report + at;
		const struct poolmem_huge_record *huge = player->report + at;

		record = player->report + at;
		field[NCHUNKS] += record->type == POOLMEM_RECORD_CHUNK;
		if (record->type == POOLMEM_RECORD_HUGE && huge->offset == offset) {
			field[CHUNK] = NO_CHUNK;
			field[OFFSET] = 0;
			field[LIST] = LIST_NONE;
			found = true;
		} else if (record->type == POOLMEM_RECORD_CHUNK &&
			   offset - chunk->offset < POOLMEM_CHUNK_SIZE) {
			field[CHUNK] = chunk->ordinal;
			field[OFFSET] = offset - chunk->offset;
			field[LIST] = chunk->list;
			found = true;
		}
	}
	return found;
}

static const char *play_alloc(struct player *player, struct step *step)
{
	struct poolmem_ioc_alloc request = {
		.size = sizeof(request), .bytes = step->field[REQUESTED],
	};
	struct buffer *buffer;

	if (ioctl(player->fd, POOLMEM_IOC_ALLOC, &request))
		return strerror(errno);
	step->field[NORMALIZED] = request.usable;
	if (!locate(player, request.offset, step->field))
		return "the module's report does not show the buffer";

	buffer = must_have(malloc(sizeof(*buffer) + strlen(step->id) + 1));
	buffer->id = memcpy(buffer + 1, step->id, strlen(step->id) + 1);
	buffer->offset = request.offset;
	buffer->chunk = step->field[CHUNK];
	must_have(tsearch(buffer, &player->buffers, compare_ids));
	return NULL;
}

static const char *play_free(struct player *player, struct step *step, struct buffer *buffer)
{
	struct poolmem_ioc_free request = { .size = sizeof(request), .offset = buffer->offset };

	if (ioctl(player->fd, POOLMEM_IOC_FREE, &request))
		return strerror(errno);
	if (!locate(player, buffer->offset, step->field))
		step->field[LIST] = buffer->chunk == NO_CHUNK ? LIST_NONE : LIST_GONE;
	else if (buffer->chunk == NO_CHUNK || buffer->chunk != step->field[CHUNK])
		return "the module's report shows a live huge buffer or another chunk there";

	tdelete(buffer, &player->buffers, compare_ids);
	free(buffer);
	return NULL;
}

const char *player_play(struct player *player, struct step *step)
{
	const struct buffer key = { .id = step->id };
	struct buffer * const *live = tfind(&key, &player->buffers, compare_ids);

	if (step->is_free)
		return live ? play_free(player, step, *live) : "no live buffer has this ID";
	return live ? "a live buffer has this ID already" : play_alloc(player, step);
}
