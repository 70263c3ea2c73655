/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_SURVEY_H
#define POOLMEMCTL_SURVEY_H

#include "document.h"

/*
 * A list of describe_pool()'s documents, largest first: of the pool @name, or,
 * for NULL, of all that the user may see. Only @with_graph gives deep and
 * retained sizes, which take time in proportion to the buffers.
 */
struct json_object *survey_pools(const char *name, bool with_graph);

/* Prints {"pools": @pools}, and releases them. */
void print_survey(struct json_object *pools);

#endif
