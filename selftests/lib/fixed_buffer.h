/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_FIXED_BUFFER_H
#define SELFTESTS_FIXED_BUFFER_H

/* Pool memory that is registered with io_uring. */

#include <liburing.h>

#include "common.h"

static inline void register_fixed(struct io_uring *ring, void *memory, size_t size)
{
	const struct iovec vector = { memory, size };

	require(!io_uring_queue_init(1, ring, 0));
	require(!io_uring_register_buffers(ring, &vector, 1));
}

/* After a punch, the read would still succeed, but into a page that nobody sees. */
static inline bool fixed_read_arrives(struct io_uring *ring, char *address)
{
	const char sent = ~*address;
	struct io_uring_cqe *completion;
	int ends[2];

	require(!pipe(ends) && write(ends[1], &sent, 1) == 1);
	io_uring_prep_read_fixed(io_uring_get_sqe(ring), ends[0], address, 1, 0, 0);
	require(io_uring_submit(ring) == 1 && !io_uring_wait_cqe(ring, &completion));
	require(completion->res == 1);
	io_uring_cqe_seen(ring, completion);
	close(ends[0]);
	close(ends[1]);
	return *address == sent;
}

#endif
