// SPDX-License-Identifier: GPL-2.0-only
/* Reviews of a cache's allowance, on given times, since real ones would decide the outcome. */

#include <stdio.h>

#include "core/allowance.h"
#include "core/settings.h"

#define SIZE	(1 << 20)

static int results;

static void report(bool holds, const char *what)
{
	printf("%s %d %s\n", holds ? "ok" : "not ok", ++results, what);
}

/* Its calls take a third of its time: too little to get more, too much to lose any. */
static bool raised_thread_must_shrink(unsigned int shut_out_of_every_two)
{
	struct poolmem_allowance allowance;

	poolmem_allowance_init(&allowance, U64_MAX);
	allowance.bytes *= 2;
	allowance.demand = (struct poolmem_demand){
		.kernel_ns = 1000, .user_ns = 2000, .refills = 16, .overflows = 16,
	};
	for (unsigned int denial = 0; denial < 32; denial++)
		if (poolmem_allowance_deny(&allowance, SIZE, denial % 2 < shut_out_of_every_two))
			return true;
	return false;
}

int main(void)
{
	printf("TAP version 13\n1..3\n");
	report(!raised_thread_must_shrink(0), "cramped stacks take nothing from the others");
	report(!raised_thread_must_shrink(1), "nor does a wide mix of sizes");
	report(raised_thread_must_shrink(2), "a size that is shut out gets room");
	return 0;
}
