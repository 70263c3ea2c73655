/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_VIEWS_H
#define POOLMEMCTL_VIEWS_H

#include "table.h"

/* One of the lists in a pool's document, and the table that shows it. */
struct section {
	const char *key;
	const struct column *columns;
	bool has_holders;
};

#define SECTIONS	4
extern const struct section sections[SECTIONS];
extern const struct column subscriber_columns[];
extern const struct column end_columns[];
extern const struct column refusal_columns[];
extern const struct column payer_columns[];

/* @pools is from survey_pools(). */
void print_pools(FILE *out, const struct json_object *pools, uint64_t limit);

/* "Pool 3: /run/camera" */
void print_pool_title(const struct json_object *pool);

#endif
