// SPDX-License-Identifier: GPL-2.0-only
/* replay FOLDER: replays each *.trace through the loaded module, and names where it differs. */

#include <dirent.h>
#include <err.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "player.h"

struct progress {
	const char *name;
	size_t line, steps;
};

static bool fail(const struct progress *at, const char *what, const char *detail)
{
	printf("%s:%zu: %s%s\n", at->name, at->line, what, detail);
	return false;
}

static bool replay_line(struct player *player, struct progress *at, char *line, size_t length)
{
	struct step expected, actual;
	const char *problem = parse_step(line, length, &expected);
	enum field field;

	if (problem)
		return fail(at, "malformed line: ", problem);
	if (!expected.id)
		return true;

	actual = (struct step){
		.is_free = expected.is_free,
		.id = expected.id,
		.field[REQUESTED] = expected.field[REQUESTED],
	};
	problem = player_play(player, &actual);
	if (problem)
		return fail(at, actual.is_free ? "cannot free: " : "cannot allocate: ", problem);
	at->steps++;

	for (field = first_field(&expected); field < FIELDS; field++) {
		if (actual.field[field] == expected.field[field])
			continue;
		fail(at, field_names[field], " differs");
		printf("  trace:   ");
		print_step(&expected);
		printf("  poolmem: ");
		print_step(&actual);
		return false;
	}
	return true;
}

static bool replay_file(const char *name)
{
	struct progress at = { .name = name };
	FILE *file = fopen(name, "re");
	struct player player;
	size_t capacity = 0;
	char *line = NULL;
	bool ok = true;
	ssize_t length;

	if (!file) {
		printf("%s: %m\n", name);
		return false;
	}

	player_start(&player);
	while (ok && (length = getline(&line, &capacity, file)) >= 0) {
		at.line++;
		ok = replay_line(&player, &at, line, length);
	}
	if (ok && !feof(file))
		printf("%s: %m\n", name);
	else if (ok && !at.steps)
		printf("%s: no operations\n", name);
	else if (ok)
		printf("%s: all %zu operations match\n", name, at.steps);
	ok = ok && feof(file) && at.steps;

	player_stop(&player);
	free(line);
	fclose(file);
	return ok;
}

static int is_trace(const struct dirent *entry)
{
	return !fnmatch("*.trace", entry->d_name, 0);
}

int main(int argc, char **argv)
{
	struct dirent **entries;
	int count, matched = 0, i;

	if (argc != 2)
		errx(2, "usage: replay FOLDER");
	count = chdir(argv[1]) ?: scandir(".", &entries, is_trace, alphasort);
	if (count < 0)
		err(EXIT_FAILURE, "%s", argv[1]);
	if (!count)
		errx(EXIT_FAILURE, "%s has no *.trace files", argv[1]);

	setlinebuf(stdout);
	for (i = 0; i < count; i++) {
		matched += replay_file(entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	printf("%d of %d traces match\n", matched, count);
	return matched == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
