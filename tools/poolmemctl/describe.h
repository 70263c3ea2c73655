/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_DESCRIBE_H
#define POOLMEMCTL_DESCRIBE_H

#include "document.h"
#include "report.h"

/* {id, path, ..., totals, clients, channels, accounts}, each list sorted by size. */
struct json_object *describe_pool(const struct report *report);

/* Only the id, path and settings. */
struct json_object *describe_identity(const struct poolmem_pool_record *record);

void put_owner(struct json_object *object, const struct poolmem_owner *owner);

/* What a client or channel keeps from others: all that it reaches, caches or has reserved. */
uint64_t holder_bytes(const struct json_object *holder);
void sort_holders(struct json_object *holders);

/* For people, and not yet escaped. Both return text to free(). */
char *pool_name(const struct json_object *pool);
char *holder_name(const struct json_object *holder);

#endif
