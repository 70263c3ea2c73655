// SPDX-License-Identifier: GPL-2.0-only
/* The text of a trace; README.md describes it. */

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trace.h"

const char * const field_names[FIELDS] = {
	"REQUESTED", "NORMALIZED", "CHUNK", "OFFSET", "LIST", "NCHUNKS",
};

static const char *list_name(int64_t list)
{
	static const char * const names[] = POOLMEM_LIST_NAMES;

	if (list < POOLMEM_LISTS)
		return names[list];
	return list == LIST_GONE ? "gone" : "-";
}

static const char *next_word(char **rest)
{
	const char *word = strtok_r(NULL, " \t\r\n", rest);

	return word && *word != '#' ? word : NULL;
}

static const char *parse_field(enum field field, const char *word, int64_t *value)
{
	if (!word)
		return "is missing";

	if (field == LIST) {
		for (*value = 0; *value <= LIST_NONE; ++*value)
			if (!strcmp(word, list_name(*value)))
				return NULL;
		return "names no list";
	}

	if (word[strspn(word, "0123456789")] && (field != CHUNK || strcmp(word, "-1")))
		return "is not a whole number";
	errno = 0;
	*value = strtoll(word, NULL, 10);
	return errno ? "is too large" : NULL;
}

const char *parse_step(char *line, size_t length, struct step *step)
{
	static char message[64];
	const char *operation;
	enum field field;

	*step = (struct step){};
	if (memchr(line, '\0', length))
		return "it contains a NUL";
	operation = next_word(&line);
	if (!operation)
		return NULL;

	step->is_free = !strcmp(operation, "f");
	if (!step->is_free && strcmp(operation, "a"))
		return "it starts with neither a nor f";
	step->id = next_word(&line);
	if (!step->id)
		return "ID is missing";

	for (field = first_field(step); field < FIELDS; field++) {
		const char *problem = parse_field(field, next_word(&line), &step->field[field]);

		if (problem) {
			snprintf(message, sizeof(message), "%s %s", field_names[field], problem);
			return message;
		}
	}
	return next_word(&line) ? "it has too many fields" : NULL;
}

void print_step(const struct step *step)
{
	enum field field;

	printf("%c %s", step->is_free ? 'f' : 'a', step->id);
	for (field = first_field(step); field < FIELDS; field++) {
		if (field == LIST)
			printf(" %s", list_name(step->field[field]));
		else
			printf(" %" PRId64, step->field[field]);
	}
	putchar('\n');
}
