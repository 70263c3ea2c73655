// SPDX-License-Identifier: GPL-2.0-only
/* The memory that reports are built in. */

#include "util/vector.h"

#include "os/room.h"

#define MIN_CAPACITY	4096
#define MAX_CAPACITY	(1U << 30)
#define COPY_STEP	(1U << 20)

static int grow(struct poolmem_vector *vector, size_t more)
{
	size_t capacity;
	void *data;

	if (more > MAX_CAPACITY - vector->length)
		return -EOVERFLOW;
	if (fatal_signal_pending(current))
		return -EINTR;

	capacity = clamp_t(size_t, max(vector->length + more, 2 * vector->capacity), MIN_CAPACITY,
			   MAX_CAPACITY);
	data = poolmem_room_alloc(capacity, __GFP_NOWARN);
	if (!data)
		return -ENOMEM;

	if (vector->length)
		memcpy(data, vector->data, vector->length);
	kvfree(vector->data);
	vector->data = data;
	vector->capacity = capacity;
	return 0;
}

bool poolmem_vector_reserve(struct poolmem_vector *vector, size_t more)
{
	if (!vector->err && more > vector->capacity - vector->length)
		vector->err = grow(vector, more);
	return !vector->err;
}

void *poolmem_vector_add(struct poolmem_vector *vector, size_t size)
{
	if (!poolmem_vector_reserve(vector, size))
		return NULL;

	vector->length += size;
	return memset(vector->data + vector->length - size, 0, size);
}

void poolmem_vector_append(struct poolmem_vector *vector, const struct poolmem_vector *other)
{
	size_t done, step;

	vector->err = vector->err ?: other->err;
	if (!poolmem_vector_reserve(vector, other->length))
		return;

	for (done = 0; done < other->length; done += step) {
		step = min_t(size_t, other->length - done, COPY_STEP);
		memcpy(vector->data + vector->length + done, other->data + done, step);
		cond_resched();
	}
	vector->length += other->length;
}

void poolmem_vector_free(struct poolmem_vector *vector)
{
	kvfree(vector->data);
	*vector = (struct poolmem_vector){};
}
