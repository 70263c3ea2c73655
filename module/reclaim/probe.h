/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_RECLAIM_PROBE_H
#define POOLMEM_RECLAIM_PROBE_H

#include "os/backing.h"
#include "ref/buffer.h"

#define POOLMEM_PROBE_ANSWERS	16

/* Remembers its recent answers, since small buffers share pages. Start with only @backing set. */
struct poolmem_probe {
	struct poolmem_backing *backing;
	struct poolmem_probe_answer {
		struct poolmem_range range;
		bool counts_pins;
		bool is_busy;
	} answers[POOLMEM_PROBE_ANSWERS];
};

/* Is the kernel using any page of @buffer? It may take long, so lock no arena. */
bool poolmem_probe_is_busy(struct poolmem_probe *probe, const struct poolmem_buffer *buffer,
			   bool count_pins);

#endif
