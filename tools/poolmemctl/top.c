// SPDX-License-Identifier: GPL-2.0-only
/* poolmemctl top */

#include <poll.h>
#include <time.h>

#include "commands.h"
#include "holder.h"
#include "screen.h"
#include "survey.h"
#include "views.h"

#define USUAL_ROWS	20
#define TABLE_MARGIN	2	/* a blank line and the headings */

/* Gives each holder its growth since top first saw it, which @first_sizes remembers. */
static void put_changes(const struct json_object *pools, struct json_object **first_sizes)
{
	struct json_object *sizes = new_object(), *pool, *holder;
	size_t i;

	for_each_item(pool, pools) {
		for (i = 0; i < ARRAY_SIZE(sections); i++) {
			for_each_item(holder, get(pool, sections[i].key)) {
				scoped_text key = formatted("%s %s %s", get_text(pool, "id"),
							    get_text(holder, "kind"),
							    get_text(holder, "id"));
				const uint64_t now = holder_bytes(holder);
				const uint64_t first = get(*first_sizes, key) ?
						       get_number(*first_sizes, key) : now;

				put_number(sizes, key, first);
				put(holder, "change_bytes",
				    must(json_object_new_int64(now - first)));
			}
		}
	}
	json_object_put(*first_sizes);
	*first_sizes = sizes;
}

/* One section of all pools. Live accounts are left out: their clients' rows show the charge. */
static struct json_object *gather(const struct json_object *pools, const char *key)
{
	struct json_object *rows = new_list(), *pool, *holder;

	for_each_item(pool, pools) {
		for_each_item(holder, get(pool, key)) {
			if (!strcmp(get_text(holder, "state"), "live"))
				continue;
			if (length_of(pools) > 1)
				put_number(holder, "pool", get_number(pool, "id"));
			append(rows, json_object_get(holder));
		}
	}
	sort_holders(rows);
	return rows;
}

/* The most rows of each table with which all fit the screen, a line for "more" included. */
static uint64_t rows_that_fit(const size_t *lengths, size_t tables)
{
	const size_t room = screen_rows();
	size_t rows, lines, i;

	for (rows = room; rows > 1; rows--) {
		for (i = 0, lines = 1; i < tables; i++)
			if (lengths[i])
				lines += TABLE_MARGIN + MIN(lengths[i], rows + 1);
		if (lines <= room)
			break;
	}
	return rows;
}

static void print_frame(FILE *out, const struct json_object *pools, const struct options *options,
			bool on_screen)
{
	size_t lengths[ARRAY_SIZE(sections) + 1] = { length_of(pools) }, i;
	struct json_object *rows[ARRAY_SIZE(sections)];
	const time_t now = time(NULL);
	char clock[16];
	uint64_t limit;

	for (i = 0; i < ARRAY_SIZE(sections); i++) {
		rows[i] = gather(pools, sections[i].key);
		lengths[i + 1] = length_of(rows[i]);
	}
	limit = option_limit(options, on_screen ? rows_that_fit(lengths, ARRAY_SIZE(lengths)) :
						  USUAL_ROWS);

	strftime(clock, sizeof(clock), "%T", localtime(&now));
	fprintf(out, "poolmem at %s, every %g s%s\n\n", clock, options->interval_ms / 1000.0,
		on_screen ? "; q quits" : "");
	print_pools(out, pools, limit);
	for (i = 0; i < ARRAY_SIZE(sections); i++) {
		if (length_of(rows[i])) {
			fputc('\n', out);
			print_table(out, sections[i].columns, rows[i], limit);
		}
		json_object_put(rows[i]);
	}
}

static void draw_frame(const struct json_object *pools, const struct options *options)
{
	scoped_text text = NULL;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));

	print_frame(out, pools, options, true);
	fclose(out);
	screen_draw(must(text));
}

static void print_json_line(struct json_object *pools)
{
	struct json_object *frame = new_object();

	put_number(frame, "time", time(NULL));
	put(frame, "pools", json_object_get(pools));
	print_compact(frame);
	putchar('\n');
}

void run_top(const struct options *options)
{
	const bool json = option_given(options, OPTION_JSON);
	struct json_object *first_sizes = NULL;
	bool on_screen = false;
	uint64_t frames = 0;

	do {
		struct json_object *pools = survey_pools(options->pool, GRAPH_RECORDS);

		/* With --count the last frame should stay, so the screen is left alone. */
		if (!frames && !json && !options->count)
			on_screen = screen_open();
		put_changes(pools, &first_sizes);
		if (json) {
			print_json_line(pools);
		} else if (on_screen) {
			draw_frame(pools, options);
		} else {
			fputs(frames ? "\n" : "", stdout);
			print_frame(stdout, pools, options, false);
		}
		flush_output();
		json_object_put(pools);
	} while (++frames != options->count &&
		 (on_screen ? screen_wait(options->interval_ms) :
			      poll(NULL, 0, options->interval_ms) <= 0));
	json_object_put(first_sizes);
}
