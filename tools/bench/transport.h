/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_TRANSPORT_H
#define BENCH_TRANSPORT_H

/* A way to hand buffers between two sides, 0 and 1. Each program links one. */

#include <stdbool.h>

#include "measure.h"

#define MAX_BATCH	64

struct parcel {
	void *data;
	size_t size;
	int handle;
};

/* How many parcels it can take in one send. */
extern const size_t transport_batch;

/* Once, before the sides part; then on each side. */
void transport_prepare(void);
void transport_join(int side);

void transport_get(struct parcel *parcel, size_t size);
void transport_send(const struct parcel *parcels, size_t count);

/* Returns how many there were, up to @count. */
size_t transport_receive(struct parcel *parcels, size_t count, bool block);
void transport_release(const struct parcel *parcel);

#endif
