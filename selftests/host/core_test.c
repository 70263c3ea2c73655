// SPDX-License-Identifier: GPL-2.0-only
/* The hosted build against the model, on seeded random scripts. A difference aborts. */

#include "lib/common.h"
#include "script.h"

#define SCRIPTS	24

int main(void)
{
	static uint8_t script[24 * KIB];
	uint64_t random = test_seed();
	size_t round, i;

	printf("TAP version 13\n1..1\n");
	for (round = 0; round < SCRIPTS; round++) {
		for (i = 0; i < sizeof(script); i++)
			script[i] = next_random(&random);
		run_script(script, sizeof(script));
	}
	printf("ok 1 the core agrees with the model, seed %ju\n", (uintmax_t)test_seed());
	return 0;
}
