// SPDX-License-Identifier: MIT
/* Runs of bytes in segments. */

#include <sys/param.h>
#include <unistd.h>

#include "segment.h"

#define SWAP_STRIDE	512

int poolmem_segment_get(const struct poolmem_segment *segment, size_t offset, void *bytes,
			size_t length)
{
	if (pm_segment_check(segment, offset, length, false))
		return -1;
	if (length)
		memmove(bytes, segment->data + offset, length);
	return 0;
}

int poolmem_segment_put(const struct poolmem_segment *segment, size_t offset, const void *bytes,
			size_t length)
{
	if (pm_segment_check(segment, offset, length, true))
		return -1;
	if (length)
		memmove(segment->data + offset, bytes, length);
	return 0;
}

int poolmem_segment_copy(const struct poolmem_segment *to, size_t to_offset,
			 const struct poolmem_segment *from, size_t from_offset, size_t length)
{
	if (pm_segment_check(to, to_offset, length, true))
		return -1;
	return poolmem_segment_get(from, from_offset, to->data + to_offset, length);
}

int poolmem_segment_swap(const struct poolmem_segment *a, size_t a_offset,
			 const struct poolmem_segment *b, size_t b_offset, size_t length)
{
	unsigned char saved[SWAP_STRIDE], *left, *right;
	size_t step;

	if (pm_segment_check(a, a_offset, length, true) ||
	    pm_segment_check(b, b_offset, length, true))
		return -1;

	left = a->data + a_offset;
	right = b->data + b_offset;
	if ((uintptr_t)left - (uintptr_t)right < length ||
	    (uintptr_t)right - (uintptr_t)left < length)
		return pm_fail(EINVAL);

	for (size_t done = 0; done < length; done += step) {
		step = MIN(length - done, sizeof(saved));
		memcpy(saved, left + done, step);
		memcpy(left + done, right + done, step);
		memcpy(right + done, saved, step);
	}
	return 0;
}

int poolmem_segment_compare(const struct poolmem_segment *a, size_t a_offset, size_t a_length,
			    const struct poolmem_segment *b, size_t b_offset, size_t b_length,
			    int *order)
{
	int difference;

	if (pm_segment_check(a, a_offset, a_length, false) ||
	    pm_segment_check(b, b_offset, b_length, false))
		return -1;

	difference = memcmp(a->data + a_offset, b->data + b_offset, MIN(a_length, b_length));
	if (difference)
		*order = difference < 0 ? -1 : 1;
	else
		*order = (a_length > b_length) - (a_length < b_length);
	return 0;
}

int poolmem_segment_equal(const struct poolmem_segment *a, size_t a_offset,
			  const struct poolmem_segment *b, size_t b_offset, size_t length)
{
	int order;

	if (poolmem_segment_compare(a, a_offset, length, b, b_offset, length, &order))
		return -1;
	return !order;
}

static ssize_t transfer(const struct poolmem_segment *segment, size_t offset, size_t length,
			int fd, bool fills)
{
	ssize_t moved = 1;
	size_t done = 0;

	if (pm_segment_check(segment, offset, length, fills))
		return -1;

	while (done < length && moved > 0) {
		unsigned char *next = segment->data + offset + done;

		moved = fills ? read(fd, next, length - done) : write(fd, next, length - done);
		done += MAX(moved, 0);
	}
	return done || moved >= 0 ? (ssize_t)done : -1;
}

ssize_t poolmem_segment_read(const struct poolmem_segment *segment, size_t offset, size_t length,
			     int fd)
{
	return transfer(segment, offset, length, fd, true);
}

ssize_t poolmem_segment_write(const struct poolmem_segment *segment, size_t offset, size_t length,
			      int fd)
{
	return transfer(segment, offset, length, fd, false);
}
