// SPDX-License-Identifier: GPL-2.0-only
/* poolmemctl show */

#include "commands.h"
#include "survey.h"
#include "units.h"
#include "views.h"

#define USUAL_ROWS	20

#define size_of(key)	human(get_number(totals, key "_bytes"))
#define count_of(key)	get_text(totals, key)

static void print_totals(const struct json_object *totals)
{
	printf("  used       %10s  in %s buffer%s; peak %s, budget %s\n", size_of("used"),
	       count_of("buffers"), plural(get_number(totals, "buffers")), size_of("peak"),
	       size_of("budget"));
	printf("  cached     %10s  free, in thread caches\n", size_of("cached"));
	printf("  reserved   %10s  without a buffer\n", size_of("reserved"));
	printf("  held back  %10s  for the I/O of closed clients\n", size_of("held_back"));
	printf("  resident   %10s  of which at least %s is free\n", size_of("resident"),
	       size_of("free_resident"));
	printf("  metadata   %10s  in the kernel\n", size_of("metadata"));
	printf("  reclaimed  %10s  in %s buffer%s that closed clients never freed\n",
	       size_of("reclaimed"), count_of("reclaimed_buffers"),
	       plural(get_number(totals, "reclaimed_buffers")));
	if (get_number(totals, "lane_messages"))
		printf("  lanes      %10s  now; lanes have carried %s message%s\n",
		       count_of("lanes"), count_of("lane_messages"),
		       plural(get_number(totals, "lane_messages")));
	printf("  refused    %10s  requests so far; %s waiting now\n", count_of("failures"),
	       count_of("waiters"));
}

static void print_section(const struct column *columns, const struct json_object *rows,
			  const struct options *options)
{
	if (!length_of(rows))
		return;
	putchar('\n');
	print_table(stdout, columns, rows, option_limit(options, USUAL_ROWS));
}

void run_show(const struct options *options)
{
	struct json_object *pools = survey_pools(options->pool,
						 GRAPH_RECORDS | RECORDS(END) | RECORDS(PAYER));
	struct json_object *pool = json_object_array_get_idx(pools, 0);

	if (option_given(options, OPTION_JSON)) {
		print_document(json_object_get(pool));
	} else {
		print_pool_title(pool);
		print_totals(get(pool, "totals"));
		for (size_t i = 0; i < SECTIONS; i++)
			print_section(sections[i].columns, get(pool, sections[i].key), options);
		print_section(subscriber_columns, get(pool, "subscribers"), options);
		print_section(end_columns, get(pool, "ends"), options);
		print_section(refusal_columns, get(pool, "refusals"), options);
		print_section(payer_columns, get(pool, "payers"), options);
	}
	json_object_put(pools);
}
