/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_ALLOCATOR_H
#define BENCH_ALLOCATOR_H

/* The allocator under test, chosen at build time so that each is called as its users call it. */

#include <stdlib.h>

#include "measure.h"

#if defined(WITH_POOLMEM)
#include <poolmem.h>

#define allocator_start()		poolmem_open(NULL, O_RDWR, NULL)
#define allocator_get(heap, size)	poolmem_alloc(heap, size)
#define allocator_put(heap, buffer)	poolmem_free(heap, buffer)
#elif defined(WITH_BOOST)
void *allocator_start(void);
void *allocator_get(void *heap, size_t size);
void allocator_put(void *heap, void *buffer);
#else
#define allocator_start()		malloc(1)
#define allocator_get(heap, size)	((void)(heap), malloc(size))
#define allocator_put(heap, buffer)	((void)(heap), free(buffer))
#endif

#endif
