// SPDX-License-Identifier: GPL-2.0-only
/* Looking for I/O on many buffers in a row. */

#include "reclaim/probe.h"

#include "os/io.h"
#include "reclaim/units.h"

static bool settles(const struct poolmem_probe_answer *answer, struct poolmem_range range,
		    bool count_pins)
{
	if (answer->counts_pins != count_pins)
		return false;
	if (answer->is_busy)
		return range.start < answer->range.end && range.end > answer->range.start;
	return range.start >= answer->range.start && range.end <= answer->range.end;
}

bool poolmem_probe_is_busy(struct poolmem_probe *probe, const struct poolmem_buffer *buffer,
			   bool count_pins)
{
	const u64 start = poolmem_buffer_offset(buffer);
	const struct poolmem_range range = { start, start + poolmem_buffer_size(buffer) };
	struct poolmem_probe_answer *answer =
		&probe->answers[start / POOLMEM_UNIT_SIZE % POOLMEM_PROBE_ANSWERS];

	if (!settles(answer, range, count_pins)) {
		answer->range = range;
		answer->counts_pins = count_pins;
		answer->is_busy = poolmem_backing_find_io(probe->backing, &answer->range,
							  count_pins);
	}
	return answer->is_busy;
}
