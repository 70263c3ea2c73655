/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_VIEWS_H
#define POOLMEMCTL_VIEWS_H

#include "table.h"

extern const struct column client_columns[], channel_columns[], account_columns[];

/* @pools is from survey_pools(). */
void print_pools(FILE *out, const struct json_object *pools, uint64_t limit);

/* "Pool 3: /run/camera" */
void print_pool_title(const struct json_object *pool);

#endif
