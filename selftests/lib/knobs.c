// SPDX-License-Identifier: GPL-2.0-only

#include "knobs.h"

#define MAX_KNOBS 32

static struct {
	const char *path;
	char *value;
} saved[MAX_KNOBS];
static unsigned int saved_count;

/* A file that lists its choices has the current one in brackets. */
static char *copy_value(const char *text)
{
	const char *chosen = strchr(text, '[');

	return chosen ? strndup(chosen + 1, strcspn(chosen + 1, "]")) : strdup(text);
}

void knob_set(const char *path, const char *value)
{
	const char *old = read_text("%s", path);

	require(in_test_vm() && old && saved_count < MAX_KNOBS);
	saved[saved_count].path = path;
	saved[saved_count++].value = copy_value(old);
	require(!write_text(value, "%s", path));
}

void knob_set_number(const char *path, uint64_t value)
{
	char text[24];

	snprintf(text, sizeof(text), "%ju", (uintmax_t)value);
	knob_set(path, text);
}

void knobs_restore(void)
{
	while (saved_count) {
		saved_count--;
		require(!write_text(saved[saved_count].value, "%s", saved[saved_count].path));
		free(saved[saved_count].value);
	}
}
