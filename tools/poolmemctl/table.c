// SPDX-License-Identifier: GPL-2.0-only
/* Lists of JSON objects as aligned text. */

#include "table.h"
#include "text.h"
#include "units.h"

static char *cell_text(const struct column *column, const struct json_object *row)
{
	const int64_t number = json_object_get_int64(get(row, column->key));
	const char *text = get_text(row, column->key);

	if (!*text || (!number && column->is_optional && column->cell != CELL_TEXT))
		return formatted("-");
	if (column->cell == CELL_SIZE)
		return formatted("%s", human(number));
	if (column->cell == CELL_DURATION)
		return duration_text(number);
	if (column->cell == CELL_CHANGE && number)
		return formatted("%c%s", number < 0 ? '-' : '+', human(llabs(number)));
	return text_escaped(text);
}

/* 0 for a column to leave out. */
static size_t measure(const struct column *column, const struct json_object *rows, size_t count)
{
	size_t width = strlen(column->heading), i;
	bool wanted = !column->is_optional;

	for (i = 0; i < count; i++) {
		scoped_text text = cell_text(column, json_object_array_get_idx(rows, i));

		width = MAX(width, text_width(text));
		wanted |= strcmp(text, "-") != 0;
	}
	return wanted ? width : 0;
}

/* With no @row, the headings. Padding is printed before the next cell, so no line ends in it. */
static void print_row(FILE *out, const struct column *columns, const size_t *widths,
		      const struct json_object *row)
{
	int owed = 0;

	for (; columns->heading; columns++, widths++) {
		scoped_text text = row ? cell_text(columns, row) : text_escaped(columns->heading);
		const int padding = *widths - text_width(text);
		const bool left = columns->cell == CELL_TEXT;

		if (!*widths)
			continue;
		fprintf(out, "%*s%s", owed + (left ? 0 : padding), "", text);
		owed = 2 + (left ? padding : 0);
	}
	fputc('\n', out);
}

void print_table(FILE *out, const struct column *columns, const struct json_object *rows,
		 uint64_t limit)
{
	scoped size_t *widths = NULL;
	const size_t shown = MIN(length_of(rows), limit);
	size_t count = 0, i;

	while (columns[count].heading)
		count++;
	widths = new_array(size_t, count);
	for (i = 0; i < count; i++)
		widths[i] = measure(&columns[i], rows, shown);

	print_row(out, columns, widths, NULL);
	for (i = 0; i < shown; i++)
		print_row(out, columns, widths, json_object_array_get_idx(rows, i));
	print_left_out(out, length_of(rows) - shown);
}

void print_left_out(FILE *out, uint64_t rows)
{
	if (rows)
		fprintf(out, "... and %ju more (see --limit and --all)\n", (uintmax_t)rows);
}

void print_escaped(FILE *out, char *text)
{
	scoped_text escaped = text_escaped(text);

	fputs(escaped, out);
	free(text);
}
