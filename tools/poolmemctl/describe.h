/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_DESCRIBE_H
#define POOLMEMCTL_DESCRIBE_H

#include "document.h"
#include "report.h"

/* {id, path, ..., totals, clients, channels, other_holders, accounts}, each list sorted by size. */
struct json_object *describe_pool(const struct report *report);

/* [{id, cgroup, resident_bytes}], largest first. */
struct json_object *describe_payers(const struct report *report);

/* Only the id, path and settings. */
struct json_object *describe_identity(const struct poolmem_pool_record *record);

/* For people, and not yet escaped. Returns text to free(). */
char *pool_name(const struct json_object *pool);

#endif
