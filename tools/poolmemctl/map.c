// SPDX-License-Identifier: GPL-2.0-only
/* poolmemctl map */

#include "commands.h"
#include "describe.h"
#include "target.h"
#include "text.h"
#include "units.h"
#include "views.h"

#define USUAL_ROWS	64
#define CHUNK_PAGES	(POOLMEM_CHUNK_SIZE / POOLMEM_PAGE_SIZE)
#define CELL_PAGES	32	/* one word of the kernel's bitmap */
#define SHADES		9

static uint64_t largest_hole(const struct poolmem_chunk_record *chunk)
{
	uint64_t run = 0, longest = 0;
	unsigned int page;

	for (page = 0; page < CHUNK_PAGES; page++) {
		run = chunk->pages[page / CELL_PAGES] & BIT(page % CELL_PAGES) ? 0 : run + 1;
		longest = MAX(longest, run);
	}
	return longest * POOLMEM_PAGE_SIZE;
}

static struct json_object *describe_chunk(const struct poolmem_chunk_record *record)
{
	static const char * const lists[] = POOLMEM_LIST_NAMES;
	struct json_object *chunk = new_object(), *cells;
	size_t i;

	put_number(chunk, "offset", record->offset);
	put_number(chunk, "arena", record->arena);
	put_text(chunk, "list", record->list < POOLMEM_LISTS ? lists[record->list] : NULL);
	put_number(chunk, "usage_percent", record->usage);
	put_number(chunk, "free_bytes", record->free_bytes);
	put_number(chunk, "largest_hole_bytes", largest_hole(record));
	cells = put(chunk, "used_pages", new_list());
	for (i = 0; i < ARRAY_SIZE(record->pages); i++)
		append(cells, must(json_object_new_int(__builtin_popcount(record->pages[i]))));
	return chunk;
}

static struct json_object *describe_map(const struct report *report)
{
	struct json_object *map = describe_identity(report_at(report, POOL, 0));
	struct json_object *chunks = new_list(), *huge = new_list(), *row;
	uint64_t free_bytes = 0, hole = 0, slots = 0;
	uint32_t i;

	for (i = 0; i < report_count(report, CHUNK); i++) {
		row = append(chunks, describe_chunk(report_at(report, CHUNK, i)));
		free_bytes += get_number(row, "free_bytes");
		hole = MAX(hole, get_number(row, "largest_hole_bytes"));
	}
	for (i = 0; i < report_count(report, CLASS); i++) {
		const struct poolmem_class_record *class = report_at(report, CLASS, i);

		slots += (class->spans * class->slots - class->buffers) * class->size;
	}
	for (i = 0; i < report_count(report, HUGE); i++) {
		const struct poolmem_huge_record *record = report_at(report, HUGE, i);

		row = append(huge, new_object());
		put_number(row, "offset", record->offset);
		put_number(row, "bytes", record->bytes);
	}
	put_number(map, "free_page_bytes", free_bytes);
	put_number(map, "largest_hole_bytes", hole);
	put_number(map, "free_slot_bytes", slots);
	put(map, "chunks", chunks);
	put(map, "huge", huge);
	return map;
}

/* Only an empty cell looks empty, and only a full one full. */
static const char *shade_of(unsigned int pages)
{
	static const char * const shades[][SHADES] = {
		{ ".", "1", "2", "3", "4", "5", "6", "7", "#" },
		{ "·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	};
	const unsigned int eighths = pages * (SHADES - 1) / CELL_PAGES;

	return shades[text_locale_is_utf8()][pages ? MAX(eighths, 1) : 0];
}

static void print_offset(const struct json_object *row)
{
	scoped_text offset = formatted("0x%jx", (uintmax_t)get_number(row, "offset"));

	printf("%11s ", offset);
}

static void print_chunk(const struct json_object *chunk)
{
	struct json_object *cell;

	print_offset(chunk);
	for_each_item(cell, get(chunk, "used_pages"))
		fputs(shade_of(json_object_get_int(cell)), stdout);
	printf(" %3s%% %10s %5s\n", get_text(chunk, "usage_percent"),
	       human(get_number(chunk, "largest_hole_bytes")), get_text(chunk, "arena"));
}

static void print_huge(const struct json_object *huge)
{
	print_offset(huge);
	printf("one buffer of %s\n", human(get_number(huge, "bytes")));
}

static void print_rows(const struct json_object *rows, void (*print)(const struct json_object *),
		       uint64_t limit)
{
	size_t i;

	for (i = 0; i < MIN(length_of(rows), limit); i++)
		print(json_object_array_get_idx(rows, i));
	print_left_out(stdout, length_of(rows) - i);
}

static void print_headings(void)
{
	scoped_text legend = formatted("EACH CELL IS %s:  %s free  %s%s%s partly used  %s full",
				       human(CELL_PAGES * POOLMEM_PAGE_SIZE), shade_of(0),
				       shade_of(8), shade_of(16), shade_of(24),
				       shade_of(CELL_PAGES));

	printf("%11s %s%*s %4s %10s %5s\n", "OFFSET", legend,
	       CHUNK_PAGES / CELL_PAGES - (int)text_width(legend), "", "USED", "HOLE", "ARENA");
}

static void print_map(const struct json_object *map, uint64_t limit)
{
	const size_t chunks = length_of(get(map, "chunks")), huge = length_of(get(map, "huge"));

	print_pool_title(map);
	printf("%zu chunk%s of %s, and %zu huge buffer%s\n", chunks, plural(chunks),
	       human(POOLMEM_CHUNK_SIZE), huge, plural(huge));
	if (chunks) {
		printf("Free: %s in pages (largest hole %s), and %s in the slots of slabs\n\n",
		       human(get_number(map, "free_page_bytes")),
		       human(get_number(map, "largest_hole_bytes")),
		       human(get_number(map, "free_slot_bytes")));
		print_headings();
	}
	print_rows(get(map, "chunks"), print_chunk, limit);
	print_rows(get(map, "huge"), print_huge, limit);
}

void run_map(const struct options *options)
{
	struct json_object *map;
	struct report report;

	target_report(options->pool,
		      RECORDS(POOL) | RECORDS(CLASS) | RECORDS(CHUNK) | RECORDS(HUGE), &report);
	map = describe_map(&report);
	report_free(&report);
	if (option_given(options, OPTION_JSON)) {
		print_document(map);
		return;
	}
	print_map(map, option_limit(options, USUAL_ROWS));
	json_object_put(map);
}
