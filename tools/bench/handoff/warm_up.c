// SPDX-License-Identifier: GPL-2.0-only
/*
 * A transport may set up its fast path only after some messages, and its memory only as it is
 * used. The warm-up outlasts both, unless the machine is too busy for that.
 */

#include <sys/resource.h>

#include "party.h"

#define LEAST_MESSAGES	1024
#define WITHOUT_FAULTS	(10 * MS)
#define LONGEST		(500 * MS)

static long page_faults(void)
{
	struct rusage usage;

	must(!getrusage(RUSAGE_SELF, &usage));
	return usage.ru_minflt;
}

void warm_up(struct party *party, uint64_t (*run)(struct party *party))
{
	const uint64_t deadline = now_ns() + LONGEST;
	uint64_t messages = 0, began;
	long faults;

	do {
		faults = page_faults();
		for (began = now_ns(); now_ns() - began < WITHOUT_FAULTS;)
			messages += run(party);
	} while ((messages < LEAST_MESSAGES || page_faults() != faults) && now_ns() < deadline);
}
