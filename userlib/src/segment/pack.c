// SPDX-License-Identifier: MIT
/* A view as one buffer, which lists its segments and links their buffers. */

#include "../core/references.h"
#include "view.h"

#define MAGIC	UINT64_C(0x3177656976206d70)	/* "pm view1" */

struct piece {
	uint64_t buffer;	/* its offset in the pool */
	uint64_t start;		/* within the buffer */
	uint64_t length;
};

struct list {
	uint64_t magic;
	uint64_t count;
	struct piece pieces[];
};

int poolmem_output_pack(const struct poolmem_output *output, struct poolmem *pool,
			struct poolmem_message *message)
{
	const struct poolmem_view *view = &output->view;
	const size_t length = sizeof(struct list) + view->entered * sizeof(struct piece);
	struct list *list;

	if (!view->is_live)
		return pm_fail(ESTALE);
	for (size_t i = 0; i < view->entered; i++)
		if (view->segments[i].memory->pool != pool)
			return pm_fail(EXDEV);

	list = poolmem_alloc(pool, length);
	if (!list)
		return -1;
	list->magic = MAGIC;
	list->count = view->entered;
	for (size_t i = 0; i < view->entered; i++) {
		unsigned char *buffer = view->segments[i].memory->start;

		if (poolmem_link(pool, list, buffer)) {
			poolmem_free(pool, list);
			return -1;
		}
		list->pieces[i] = (struct piece){
			.buffer = pm_offset(pool, buffer),
			.start = view->segments[i].data - buffer,
			.length = pm_view_passed(view, i),
		};
	}
	message->buffer = list;
	message->length = length;
	return 0;
}

/* The sender can still write to the list, so each field is read once. */
static int append_piece(struct poolmem_view *view, struct poolmem *pool, const struct piece *piece)
{
	const uint64_t start = load_relaxed(&piece->start), length = load_relaxed(&piece->length);
	void *buffer = poolmem_address(pool, load_relaxed(&piece->buffer));
	struct poolmem_segment whole;
	int ret;

	if (!buffer || start > pool->length || length > pool->length - start)
		return pm_fail(EBADMSG);
	if (poolmem_retain(pool, buffer))
		return pm_fail(errno == EINVAL ? EBADMSG : errno);
	if (poolmem_segment_adopt(&whole, pool, buffer, start + length, NULL)) {
		poolmem_free(pool, buffer);
		return pm_fail(errno == ERANGE ? EBADMSG : errno);
	}
	ret = pm_view_append(view, &whole, start, length);
	poolmem_segment_free(&whole);
	return ret;
}

int poolmem_input_unpack(struct poolmem_input *input, struct poolmem *pool,
			 const struct poolmem_message *message)
{
	const struct list *list = message->buffer;
	const size_t usable = pm_held_size(pool, list);
	const size_t count = (message->length - sizeof(*list)) / sizeof(struct piece);
	struct poolmem_view draft = {};
	int failed = 0;

	if (!usable)
		return -1;
	if (message->length < sizeof(*list) || message->length > usable || list->magic != MAGIC ||
	    list->count != count || message->length != sizeof(*list) + count * sizeof(struct piece))
		return pm_fail(EBADMSG);

	for (size_t i = 0; !failed && i < count; i++)
		failed = append_piece(&draft, pool, &list->pieces[i]);
	return pm_view_finish(&input->view, &draft, failed);
}
