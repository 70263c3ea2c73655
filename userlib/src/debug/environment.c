// SPDX-License-Identifier: MIT
/* The environment variables. They are read whenever a handle is opened. */

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "environment.h"

#define SAMPLE_ONE_IN	128

struct variable {
	const char *name;
	const char *expected;
	const char *words[4];	/* the default first, and NULL last */
	bool has_warned;
};

static unsigned int read_choice(struct variable *variable)
{
	const char *value = secure_getenv(variable->name);

	if (!value || !value[0])
		return 0;
	for (unsigned int i = 0; variable->words[i]; i++)
		if (!strcasecmp(value, variable->words[i]))
			return i;

	if (!__atomic_exchange_n(&variable->has_warned, true, __ATOMIC_RELAXED))
		fprintf(stderr, "poolmem: %s is \"%s\", not %s; using %s\n", variable->name, value,
			variable->expected, variable->words[0]);
	return 0;
}

unsigned int pm_environment_leaks(void)
{
	static const unsigned int one_in[] = { 0, SAMPLE_ONE_IN, 1 };
	static struct variable leaks = {
		.name = "POOLMEM_LEAKS", .expected = "off, sampled or all",
		.words = { "off", "sampled", "all" },
	};

	return one_in[read_choice(&leaks)];
}

enum pm_poison pm_environment_poison(void)
{
	static struct variable poison = {
		.name = "POOLMEM_POISON", .expected = "on, unpadded or off",
		.words = { "on", "unpadded", "off" },
	};

	return read_choice(&poison);
}
