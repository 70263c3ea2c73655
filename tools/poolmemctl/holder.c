// SPDX-License-Identifier: GPL-2.0-only
/* What all kinds of holder have in common: their names, owners and sizes. */

#include "holder.h"

void put_kind(struct json_object *object, uint32_t kind)
{
	static const char * const names[] = POOLMEM_NODE_NAMES;
	scoped_text unknown = formatted("kind-%u", kind);

	put_text(object, "kind", kind < ARRAY_SIZE(names) ? names[kind] : unknown);
}

void put_owner(struct json_object *object, const struct poolmem_owner *owner)
{
	if (owner->pid)
		put_number(object, "pid", owner->pid);
	else
		put(object, "pid", NULL);
	put_text(object, "command", owner->command);
	put_text(object, "label", owner->label);
}

struct json_object *describe_holder(const struct poolmem_holder_record *holder)
{
	const struct poolmem_owner *owner = &holder->owner;
	struct json_object *object = new_object();

	put_kind(object, holder->kind);
	put_number(object, "id", holder->id);
	if (owner->pid || owner->command[0])
		put_owner(object, owner);
	else
		put_text(object, "name", owner->label[0] ? owner->label : NULL);
	return object;
}

uint64_t holder_bytes(const struct json_object *holder)
{
	const uint64_t direct = get_number(holder, "held_bytes") +
				get_number(holder, "queued_bytes");

	if (!strcmp(get_text(holder, "kind"), "account"))
		return get_number(holder, "charged_bytes");
	return (get(holder, "deep_bytes") ? get_number(holder, "deep_bytes") : direct) +
	       get_number(holder, "cached_bytes") + get_number(holder, "reserved_bytes");
}

static int compare_holders(const void *left, const void *right)
{
	const struct json_object *a = *(void *const *)left, *b = *(void *const *)right;

	return descending(holder_bytes(a), holder_bytes(b)) ?:
	       descending(get_number(a, "retained_bytes"), get_number(b, "retained_bytes")) ?:
	       descending(get_number(b, "id"), get_number(a, "id"));
}

void sort_holders(struct json_object *holders)
{
	json_object_array_sort(holders, compare_holders);
}

static bool has_only_inherited(const struct json_object *holder)
{
	const uint64_t inherited = get_number(holder, "inherited_bytes");

	return inherited && inherited == get_number(holder, "held_bytes");
}

char *holder_name(const struct json_object *holder)
{
	const char *label = get_text(holder, get(holder, "command") ? "label" : "name");
	scoped_text quoted = formatted(*label ? " \"%s\"" : "%s", label);

	if (!get(holder, "command"))
		return formatted("%s %s%s", get_text(holder, "kind"), get_text(holder, "id"),
				 quoted);
	return formatted("%s[%s]%s%s", get_text(holder, "command"),
			 get(holder, "pid") ? get_text(holder, "pid") : "?", quoted,
			 has_only_inherited(holder) ? " (inherited)" : "");
}

char *holder_title(const struct json_object *holder)
{
	scoped_text name = holder_name(holder);

	if (!get(holder, "command"))
		return formatted("%s", name);
	return formatted("%s %s %s", get_text(holder, "kind"), get_text(holder, "id"), name);
}
