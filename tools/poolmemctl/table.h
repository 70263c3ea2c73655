/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_TABLE_H
#define POOLMEMCTL_TABLE_H

#include "document.h"

enum cell { CELL_TEXT, CELL_NUMBER, CELL_SIZE, CELL_CHANGE, CELL_DURATION };

struct column {
	const char *heading;
	const char *key;
	enum cell cell;
	bool is_optional;	/* left out unless some row has a value other than 0 */
};

/* @columns ends with an empty entry. Rows past @limit are counted in a last line. */
void print_table(FILE *out, const struct column *columns, const struct json_object *rows,
		 uint64_t limit);
void print_left_out(FILE *out, uint64_t rows);

/* Prints @text, escaped, and frees it. */
void print_escaped(FILE *out, char *text);

#endif
