// SPDX-License-Identifier: GPL-2.0-only
/* json-c, with its failures and users' text taken care of. */

#include "document.h"
#include "text.h"

struct json_object *new_object(void)
{
	return must(json_object_new_object());
}

struct json_object *new_list(void)
{
	return must(json_object_new_array());
}

struct json_object *put(struct json_object *object, const char *key, struct json_object *value)
{
	must(json_object_object_add(object, key, value) ? NULL : object);
	return value;
}

struct json_object *append(struct json_object *list, struct json_object *value)
{
	return must(json_object_array_add(list, value) ? NULL : value);
}

void put_number(struct json_object *object, const char *key, uint64_t number)
{
	put(object, key, must(json_object_new_uint64(number)));
}

void put_flag(struct json_object *object, const char *key, bool flag)
{
	put(object, key, must(json_object_new_boolean(flag)));
}

void put_text(struct json_object *object, const char *key, const char *text)
{
	scoped_text valid = text ? text_valid(text) : NULL;

	put(object, key, valid ? must(json_object_new_string(valid)) : NULL);
}

struct json_object *get(const struct json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

uint64_t get_number(const struct json_object *object, const char *key)
{
	return json_object_get_uint64(get(object, key));
}

const char *get_text(const struct json_object *object, const char *key)
{
	return json_object_get_string(get(object, key)) ?: "";
}

static void print_with(struct json_object *value, int flags)
{
	flags |= JSON_C_TO_STRING_NOSLASHESCAPE;
	text_print_json(must((void *)json_object_to_json_string_ext(value, flags)));
	json_object_put(value);
}

void print_document(struct json_object *value)
{
	print_with(value, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
	putchar('\n');
}

void print_compact(struct json_object *value)
{
	print_with(value, JSON_C_TO_STRING_PLAIN);
}

void print_list_start(uint64_t pool, const char *key)
{
	printf("{\"pool\":%ju,\"%s\":[", (uintmax_t)pool, key);
}

void print_list_item(struct json_object *value, bool is_first)
{
	fputs(is_first ? "\n" : ",\n", stdout);
	print_compact(value);
}
