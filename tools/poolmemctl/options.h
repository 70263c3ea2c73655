/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_OPTIONS_H
#define POOLMEMCTL_OPTIONS_H

#include "base.h"

enum option_bit {
	OPTION_JSON,
	OPTION_DOT,
	OPTION_ALL,
	OPTION_LIMIT,
	OPTION_DEPTH,
	OPTION_MIN,
	OPTION_INTERVAL,
	OPTION_COUNT,
};

struct options {
	const struct command *command;
	const char *pool;	/* NULL: all of them */
	const char *offset;
	unsigned int given;	/* bits of enum option_bit */
	uint64_t limit, depth, min_bytes, count;
	int interval_ms;
};

void options_parse(int argc, char **argv, struct options *options);

static inline bool option_given(const struct options *options, enum option_bit option)
{
	return options->given & BIT(option);
}

/* What --limit or --depth says; else no bound after --all; else the command's @usual. */
uint64_t option_limit(const struct options *options, uint64_t usual);
uint64_t option_depth(const struct options *options, uint64_t usual);

#endif
