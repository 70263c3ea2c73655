/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_UTIL_VECTOR_H
#define POOLMEM_UTIL_VECTOR_H

#include "types.h"

/* A growing array of bytes. After an error, every later call on it fails too. */
struct poolmem_vector {
	void *data;
	size_t length;
	size_t capacity;
	int err;
};

bool poolmem_vector_reserve(struct poolmem_vector *vector, size_t more);

/* Returns zeroed room at the end, or NULL. */
void *poolmem_vector_add(struct poolmem_vector *vector, size_t size);
void poolmem_vector_append(struct poolmem_vector *vector, const struct poolmem_vector *other);
void poolmem_vector_free(struct poolmem_vector *vector);

#endif
