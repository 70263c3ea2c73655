// SPDX-License-Identifier: MIT
/* Writing and reading across a sequence of segments. */

#include <stdlib.h>
#include <sys/param.h>

#include "view.h"

#define FIRST_CAPACITY	4

static uint64_t position_of(const struct poolmem_view *view)
{
	return view->entered_size - (view->end - view->next);
}

static uint64_t remaining_in(const struct poolmem_view *view)
{
	return view->size - position_of(view);
}

/* Grows the array if need be, and returns its first unused element. */
static struct poolmem_segment *make_room(struct poolmem_view *view)
{
	if (view->count == view->capacity) {
		const size_t capacity = MAX(2 * view->capacity, FIRST_CAPACITY);
		void *segments = reallocarray(view->segments, capacity, sizeof(*view->segments));

		if (!segments)
			return NULL;
		view->segments = segments;
		view->capacity = capacity;
	}
	return &view->segments[view->count];
}

int pm_view_append(struct poolmem_view *view, struct poolmem_segment *segment, size_t offset,
		   size_t size)
{
	struct poolmem_segment *slice;

	if (!size)
		return pm_segment_check(segment, offset, size, false);
	slice = make_room(view);
	if (!slice || poolmem_segment_slice(slice, segment, offset, size, 0))
		return -1;
	view->count++;
	view->size += size;
	return 0;
}

static void shorten(struct poolmem_view *view, size_t count)
{
	while (view->count > count) {
		view->size -= view->segments[--view->count].size;
		poolmem_segment_free(&view->segments[view->count]);
	}
}

static void empty(struct poolmem_view *view)
{
	shorten(view, 0);
	free(view->segments);
	if (view->pool)
		pm_handle_put(view->pool);
	*view = (struct poolmem_view){};
}

int pm_view_finish(struct poolmem_view *view, struct poolmem_view *draft, int failed)
{
	if (failed) {
		empty(draft);
		return -1;
	}
	*view = *draft;
	view->is_live = true;
	return 0;
}

static int init_over(struct poolmem_view *view, struct poolmem_segment *segments, size_t count,
		     bool writes)
{
	struct poolmem_view draft = {};
	int failed = 0;

	for (size_t i = 0; !failed && i < count; i++)
		failed = pm_segment_check(&segments[i], 0, 0, writes) ||
			 pm_view_append(&draft, &segments[i], 0, segments[i].size);
	return pm_view_finish(view, &draft, failed);
}

static int free_view(struct poolmem_view *view)
{
	if (!view->is_live)
		return pm_fail(ESTALE);
	empty(view);
	return 0;
}

/* Returns the next 1 to @wanted contiguous bytes, and moves past them. Some must remain. */
static struct iovec advance(struct poolmem_view *view, uint64_t wanted)
{
	struct iovec run;

	if (view->next == view->end) {
		const struct poolmem_segment *segment = &view->segments[view->entered++];

		view->next = segment->data;
		view->end = segment->data + segment->size;
		view->entered_size += segment->size;
	}
	run = (struct iovec){ view->next, MIN(wanted, (size_t)(view->end - view->next)) };
	view->next += run.iov_len;
	return run;
}

int poolmem_output_init(struct poolmem_output *output, struct poolmem *pool, size_t segment_size)
{
	if (!pool || !segment_size)
		return pm_fail(EINVAL);
	if (!pool->is_writable)
		return pm_fail(EROFS);
	output->view = (struct poolmem_view){
		.pool = pm_handle_get(pool), .segment_size = segment_size, .is_live = true,
	};
	return 0;
}

int poolmem_output_over(struct poolmem_output *output, struct poolmem_segment *segments,
			size_t count)
{
	return init_over(&output->view, segments, count, true);
}

int poolmem_output_free(struct poolmem_output *output)
{
	return free_view(&output->view);
}

/* Gets all the room first, so that a write is whole or nothing. */
static int grow(struct poolmem_view *view, size_t length)
{
	const size_t count = view->count;

	if (!view->pool)
		return pm_fail(ENOSPC);
	if (length > view->pool->length)
		return pm_fail(ENOMEM);

	while (remaining_in(view) < length) {
		struct poolmem_segment *segment = make_room(view);

		if (!segment ||
		    poolmem_segment_alloc(segment, view->pool, view->segment_size, NULL)) {
			shorten(view, count);
			return -1;
		}
		view->count++;
		view->size += view->segment_size;
	}
	return 0;
}

int poolmem_output_write(struct poolmem_output *output, const void *bytes, size_t length)
{
	struct poolmem_view *view = &output->view;
	struct iovec run;

	if (!view->is_live)
		return pm_fail(ESTALE);
	if (remaining_in(view) < length && grow(view, length))
		return -1;

	for (size_t done = 0; done < length; done += run.iov_len) {
		run = advance(view, length - done);
		memmove(run.iov_base, (const char *)bytes + done, run.iov_len);
	}
	return 0;
}

uint64_t poolmem_output_size(const struct poolmem_output *output)
{
	return position_of(&output->view);
}

ssize_t poolmem_output_iovecs(const struct poolmem_output *output, uint64_t position,
			      struct iovec *iovecs, size_t capacity)
{
	const struct poolmem_view *view = &output->view;
	size_t index = 0, count = 0;

	if (!view->is_live)
		return pm_fail(ESTALE);
	if (!capacity)
		return pm_fail(EINVAL);
	if (position > position_of(view))
		return pm_fail(ERANGE);

	if (view->segment_size) {
		index = position / view->segment_size;
		position %= view->segment_size;
	}
	for (; index < view->entered && count < capacity; index++) {
		const size_t written = pm_view_passed(view, index);

		if (position < written)
			iovecs[count++] = (struct iovec){
				view->segments[index].data + position, written - position
			};
		position -= MIN(position, written);
	}
	return count;
}

int poolmem_input_over(struct poolmem_input *input, struct poolmem_segment *segments, size_t count)
{
	return init_over(&input->view, segments, count, false);
}

int poolmem_input_from(struct poolmem_input *input, struct poolmem_output *output)
{
	const struct poolmem_view *written = &output->view;
	struct poolmem_view draft = {};
	int failed = written->is_live ? 0 : pm_fail(ESTALE);

	for (size_t i = 0; !failed && i < written->entered; i++)
		failed = pm_view_append(&draft, &written->segments[i], 0,
					pm_view_passed(written, i));
	return pm_view_finish(&input->view, &draft, failed);
}

int poolmem_input_free(struct poolmem_input *input)
{
	return free_view(&input->view);
}

static int check_data(const struct poolmem_view *view, uint64_t length, uint64_t available)
{
	if (!view->is_live)
		return pm_fail(ESTALE);
	return length > available ? pm_fail(ENODATA) : 0;
}

int poolmem_input_read(struct poolmem_input *input, void *bytes, size_t length)
{
	struct iovec run;

	if (check_data(&input->view, length, remaining_in(&input->view)))
		return -1;
	for (size_t done = 0; done < length; done += run.iov_len) {
		run = advance(&input->view, length - done);
		memmove((char *)bytes + done, run.iov_base, run.iov_len);
	}
	return 0;
}

int poolmem_input_skip(struct poolmem_input *input, uint64_t length)
{
	if (check_data(&input->view, length, remaining_in(&input->view)))
		return -1;
	while (length)
		length -= advance(&input->view, length).iov_len;
	return 0;
}

int poolmem_input_seek(struct poolmem_input *input, uint64_t position)
{
	struct poolmem_view *view = &input->view;

	if (check_data(view, position, view->size))
		return -1;
	while (position_of(view) > position) {
		view->entered_size -= view->segments[--view->entered].size;
		view->next = NULL;
		view->end = NULL;
	}
	return poolmem_input_skip(input, position - position_of(view));
}

uint64_t poolmem_input_position(const struct poolmem_input *input)
{
	return position_of(&input->view);
}

uint64_t poolmem_input_remaining(const struct poolmem_input *input)
{
	return remaining_in(&input->view);
}
