/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_HOLDER_H
#define POOLMEMCTL_HOLDER_H

#include <linux/poolmem.h>

#include "document.h"

/* @kind is a POOLMEM_NODE_*. One that only a newer kernel knows is called "kind-N". */
void put_kind(struct json_object *object, uint32_t kind);
void put_owner(struct json_object *object, const struct poolmem_owner *owner);

/* {kind, id}, with {pid, command, label} if it belongs to a process, and else with {name}. */
struct json_object *describe_holder(const struct poolmem_holder_record *holder);

/* What a holder keeps from others: all that it reaches, caches or has reserved. */
uint64_t holder_bytes(const struct json_object *holder);
void sort_holders(struct json_object *holders);

/*
 * For people, and not yet escaped. Both return text to free(). The name of a holder that belongs
 * to a process is that of the process; its title begins with its kind and id all the same.
 */
char *holder_name(const struct json_object *holder);
char *holder_title(const struct json_object *holder);

#endif
