/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_FIELDS_H
#define POOLMEMCTL_FIELDS_H

#include "document.h"

/* A number in one of the kernel's records. It is a key in JSON and, given @help, a metric. */
struct field {
	const char *name;
	const char *help;
	bool is_counter;
	size_t offset, size;	/* @size 0: worked out by describe.c */
};

/* Each ends with an empty entry. */
extern const struct field pool_fields[], client_fields[], channel_fields[], account_fields[];
extern const struct field holder_fields[], subscriber_fields[];

extern const struct field refusal_fields[];

void put_fields(struct json_object *object, const struct field *fields, const void *record);

#endif
