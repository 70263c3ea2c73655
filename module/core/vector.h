/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_VECTOR_H
#define POOLMEM_VECTOR_H

#include "types.h"

/* A growing array of bytes. Its first error sticks. */
struct poolmem_vector {
	void *data;
	size_t length;
	size_t capacity;
	int err;
};

bool poolmem_vector_reserve(struct poolmem_vector *vector, size_t more);

/* Both return zeroed room at the end, or NULL. The first never allocates. */
void *poolmem_vector_try_add(struct poolmem_vector *vector, size_t size);
void *poolmem_vector_add(struct poolmem_vector *vector, size_t size);
void poolmem_vector_free(struct poolmem_vector *vector);

#endif
