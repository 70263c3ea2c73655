// SPDX-License-Identifier: GPL-2.0-only
/* Reviews of a cache's allowance, on given times, since real ones would decide the outcome. */

#include <stdio.h>

#include "tcache/allowance.h"

#define SIZE	(1 << 20)

static int results;

/*
 * A thread's calls take a third of its time: too little to get more, too much to lose any.
 * Whatever becomes of its stacks, it must keep its raised allowance.
 */
static void review(unsigned int shut_out_of_every_two, bool should_shrink, const char *what)
{
	struct poolmem_allowance allowance;
	bool must_shrink = false;
	u64 raised;

	poolmem_allowance_init(&allowance, U64_MAX);
	raised = 2 * allowance.bytes;
	allowance.bytes = raised;
	allowance.demand = (struct poolmem_demand){
		.kernel_ns = 1000, .user_ns = 2000, .refills = 16, .overflows = 16,
	};
	for (unsigned int denial = 0; denial < 32; denial++)
		must_shrink |= poolmem_allowance_deny(&allowance, SIZE,
						      denial % 2 < shut_out_of_every_two);
	printf("%s %d %s\n",
	       must_shrink == should_shrink && allowance.bytes == raised ? "ok" : "not ok",
	       ++results, what);
}

int main(void)
{
	printf("TAP version 13\n1..3\n");
	review(0, false, "cramped stacks take nothing from the others");
	review(1, false, "nor do cramped and shut out ones together");
	review(2, true, "a size that is shut out gets room");
	return 0;
}
