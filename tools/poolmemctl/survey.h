/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_SURVEY_H
#define POOLMEMCTL_SURVEY_H

#include "document.h"
#include "report.h"

/*
 * A list of describe_pool()'s documents, largest first: of the pool @name, or,
 * for NULL, of all that the user may see. @extras asks for what takes time in a
 * large pool: GRAPH_RECORDS for deep and retained sizes, and RECORDS(PAYER).
 */
struct json_object *survey_pools(const char *name, uint32_t extras);

/* Prints {"pools": @pools}, and releases them. */
void print_survey(struct json_object *pools);

#endif
