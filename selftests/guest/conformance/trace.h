/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CONFORMANCE_TRACE_H
#define CONFORMANCE_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/poolmem.h>

/* Two more values for a list, after POOLMEM_LIST_*. */
#define LIST_GONE	POOLMEM_LISTS
#define LIST_NONE	(POOLMEM_LISTS + 1)

#define NO_CHUNK	(-1)

enum field { REQUESTED, NORMALIZED, CHUNK, OFFSET, LIST, NCHUNKS, FIELDS };

/* One line. A free has only the fields from LIST on. */
struct step {
	bool is_free;
	const char *id;
	int64_t field[FIELDS];
};

extern const char * const field_names[FIELDS];

static inline enum field first_field(const struct step *step)
{
	return step->is_free ? LIST : REQUESTED;
}

/*
 * Returns NULL, or what is wrong, valid until the next call. The id points into
 * @line, and is NULL for a comment or a blank line.
 */
const char *parse_step(char *line, size_t length, struct step *step);
void print_step(const struct step *step);

#endif
