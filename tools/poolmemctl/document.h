/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_DOCUMENT_H
#define POOLMEMCTL_DOCUMENT_H

#include <json.h>

#include "base.h"

/* Reports are built as JSON, and the text and the metrics are made from that. */

struct json_object *new_object(void);
struct json_object *new_list(void);

/* Both take over @value, and return it. */
struct json_object *put(struct json_object *object, const char *key, struct json_object *value);
struct json_object *append(struct json_object *list, struct json_object *value);

void put_number(struct json_object *object, const char *key, uint64_t number);
void put_flag(struct json_object *object, const char *key, bool flag);
void put_text(struct json_object *object, const char *key, const char *text);	/* or NULL */

/* What is missing or null reads as NULL, 0 or "". */
struct json_object *get(const struct json_object *object, const char *key);
uint64_t get_number(const struct json_object *object, const char *key);
const char *get_text(const struct json_object *object, const char *key);

#define length_of(list)	json_object_array_length(list)
#define for_each_item(item, list) \
	for (size_t item##_at = 0; (item = json_object_array_get_idx(list, item##_at)); item##_at++)

/* These print @value and release it. */
void print_document(struct json_object *value);
void print_compact(struct json_object *value);

/* Prints {"pool": ID, "@key": [ and leaves the rest to the caller, for lists of any length. */
void print_list_start(uint64_t pool, const char *key);
void print_list_item(struct json_object *value, bool is_first);

#endif
