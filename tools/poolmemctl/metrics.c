// SPDX-License-Identifier: GPL-2.0-only
/* poolmemctl metrics */

#include "commands.h"
#include "fields.h"
#include "survey.h"
#include "text.h"

/* A kind of thing with metrics. The ids make each series unique; the other labels explain it. */
static const struct subject {
	const char *name;
	const char *list;	/* its key in a pool; NULL for the pool itself */
	const struct field *fields;
	const char *labels[6];
} subjects[] = {
	{ "pool", NULL, pool_fields, {} },
	{ "client", "clients", client_fields, { "pid", "command", "label", "cgroup" } },
	{ "channel", "channels", channel_fields, { "name" } },
	{ "subscriber", "subscribers", subscriber_fields,
	  { "topic", "name", "pid", "command", "label" } },
	{ "holder", "other_holders", holder_fields, { "kind", "pid", "command", "label", "name" } },
	{ "account", "accounts", account_fields, { "command", "label" } },
};

static void print_label(const char *name, const struct json_object *object, const char *key)
{
	scoped_text value = text_quoted(get_text(object, key));

	printf(",%s=\"%s\"", name, value);
}

static void print_sample(const char *metric, const struct subject *subject,
			 const struct json_object *pool, const struct json_object *object,
			 const char *key)
{
	const char * const *label;

	printf("%s{pool=\"%s\"", metric, get_text(pool, "id"));
	print_label("path", pool, "path");
	if (subject->list)
		print_label(subject->name, object, "id");
	for (label = subject->labels; *label; label++)
		print_label(*label, object, *label);
	printf("} %s\n", get_text(object, key));
}

static void print_family(const struct json_object *pools, const struct subject *subject,
			 const struct field *field)
{
	scoped_text metric = formatted("poolmem_%s_%s%s", subject->name, field->name,
					field->is_counter ? "_total" : "");
	struct json_object *pool, *object;

	printf("# HELP %s %s\n", metric, field->help);
	printf("# TYPE %s %s\n", metric, field->is_counter ? "counter" : "gauge");
	for_each_item(pool, pools) {
		if (!subject->list) {
			print_sample(metric, subject, pool, get(pool, "totals"), field->name);
			continue;
		}
		for_each_item(object, get(pool, subject->list))
			print_sample(metric, subject, pool, object, field->name);
	}
}

void run_metrics(const struct options *options)
{
	struct json_object *pools = survey_pools(options->pool, 0);
	const struct field *field;
	size_t i;

	if (option_given(options, OPTION_JSON)) {
		print_survey(pools);
		return;
	}
	for (i = 0; i < ARRAY_SIZE(subjects); i++)
		for (field = subjects[i].fields; field->name; field++)
			if (field->help)
				print_family(pools, &subjects[i], field);
	json_object_put(pools);
}
