/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_COMMANDS_H
#define POOLMEMCTL_COMMANDS_H

#include "options.h"

struct command {
	const char *name;
	const char *operands;
	const char *summary;
	void (*run)(const struct options *options);
	int fewest_operands, most_operands;
	unsigned int options;	/* bits of enum option_bit */
};

/* Ends with an empty entry. */
extern const struct command commands[];

void run_list(const struct options *options);
void run_show(const struct options *options);
void run_top(const struct options *options);
void run_map(const struct options *options);
void run_retained(const struct options *options);
void run_why(const struct options *options);
void run_trim(const struct options *options);
void run_metrics(const struct options *options);

#endif
