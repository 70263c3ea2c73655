/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_ALLOCATOR_H
#define BENCH_ALLOCATOR_H

/* The allocator under test, chosen at build time so that each is called as its users call it. */

#include <stdlib.h>

#include "measure.h"

#if defined(WITH_POOLMEM)
#include <poolmem.h>

static struct poolmem *pool;

#define allocator_start()	must((pool = poolmem_open(NULL, O_RDWR, NULL)))
#define allocator_get(size)	poolmem_alloc(pool, size)
#define allocator_put(buffer)	poolmem_free(pool, buffer)
#elif defined(WITH_BOOST)
void allocator_start(void);
void *allocator_get(size_t size);
void allocator_put(void *buffer);
#else
#define allocator_start()	((void)0)
#define allocator_get(size)	malloc(size)
#define allocator_put(buffer)	free(buffer)
#endif

#endif
