// SPDX-License-Identifier: GPL-2.0-only
/* The command line. */

#include <getopt.h>

#include "commands.h"
#include "units.h"

#define DEFAULT_INTERVAL_MS	2000
#define usage_error(format, ...) \
	fail(STATUS_USAGE, format "; see poolmemctl --help", ##__VA_ARGS__)

static const struct option known[] = {
	[OPTION_JSON] = { "json", no_argument, NULL, 'j' },
	[OPTION_DOT] = { "dot", no_argument, NULL, 'g' },
	[OPTION_ALL] = { "all", no_argument, NULL, 'a' },
	[OPTION_LIMIT] = { "limit", required_argument, NULL, 'n' },
	[OPTION_DEPTH] = { "depth", required_argument, NULL, 'd' },
	[OPTION_MIN] = { "min", required_argument, NULL, 'm' },
	[OPTION_INTERVAL] = { "interval", required_argument, NULL, 'i' },
	[OPTION_COUNT] = { "count", required_argument, NULL, 'c' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

static void print_help(void)
{
	const struct command *command;

	puts("Usage: poolmemctl [COMMAND] [OPTION]...\n"
	     "Show who holds the memory of poolmem's pools. With no command: list.\n\n"
	     "Commands:");
	for (command = commands; command->name; command++)
		printf("  %s %-*s %s\n", command->name, 18 - (int)strlen(command->name),
		       command->operands, command->summary);
	puts("\nPOOL is a path, or an id from list. OFFSET is decimal, or hexadecimal after 0x.\n\n"
	     "Options:\n"
	     "  -j, --json          print JSON, with sizes in bytes\n"
	     "  -g, --dot           retained, why: print the graph for Graphviz\n"
	     "  -n, --limit N       at most N rows in each table or branch\n"
	     "  -d, --depth N       retained, why: at most N levels of buffers\n"
	     "  -m, --min SIZE      retained: leave out what retains less, such as 64M\n"
	     "  -a, --all           no limit on rows or depth\n"
	     "  -i, --interval TIME top: between updates, such as 500ms (default: 2s)\n"
	     "  -c, --count N       top: stop after N updates\n"
	     "  -h, --help          print this\n"
	     "  -V, --version       print the version\n\n"
	     "Exit status: 0 done, 1 failed, 2 bad usage, 3 no such pool or buffer,\n"
	     "4 module not loaded, 5 no permission. See poolmemctl(1).");
}

static uint64_t number_from(uint64_t least, enum option_bit option)
{
	uint64_t number;

	if (!parse_number(optarg, &number) || number < least)
		usage_error("--%s takes a whole number from %ju up, not '%s'", known[option].name,
			    (uintmax_t)least, optarg);
	return number;
}

static void take_option(struct options *options, int letter)
{
	enum option_bit option = 0;

	if (letter == 'h' || letter == 'V') {
		if (letter == 'h')
			print_help();
		else
			puts("poolmemctl " VERSION);
		flush_output();
		exit(0);
	}

	while (known[option].val != letter)
		option++;
	options->given |= BIT(option);
	if (option == OPTION_LIMIT)
		options->limit = number_from(1, option);
	if (option == OPTION_DEPTH)
		options->depth = number_from(0, option);
	if (option == OPTION_COUNT)
		options->count = number_from(1, option);
	if (option == OPTION_MIN && !parse_size(optarg, &options->min_bytes))
		usage_error("--min takes a size such as 4096, 64K or 1.5GiB, not '%s'", optarg);
	if (option == OPTION_INTERVAL && !parse_duration(optarg, &options->interval_ms))
		usage_error("--interval takes a time such as 2, 0.5s or 100ms, not '%s'", optarg);
}

static const struct command *find_command(const char *name)
{
	const struct command *command;

	for (command = commands; command->name; command++)
		if (!strcmp(command->name, name))
			return command;
	usage_error("there is no command '%s'", name);
}

static void check_options(const struct options *options)
{
	const struct command *command = options->command;
	const unsigned int foreign = options->given & ~command->options;
	const bool json = option_given(options, OPTION_JSON);

	if (foreign)
		usage_error("%s does not take --%s", command->name,
			    known[__builtin_ctz(foreign)].name);
	if (json && option_given(options, OPTION_DOT))
		usage_error("choose one of --json and --dot");
	if (json && option_given(options, OPTION_LIMIT) && !(command->options & BIT(OPTION_DOT)))
		usage_error("%s --json prints every row, so it takes no --limit", command->name);
}

void options_parse(int argc, char **argv, struct options *options)
{
	const struct command *command;
	int letter, operands;

	*options = (struct options){ .interval_ms = DEFAULT_INTERVAL_MS };
	while ((letter = getopt_long(argc, argv, ":jgan:d:m:i:c:hV", known, NULL)) != -1) {
		if (letter == ':')
			usage_error("%s needs a value", argv[optind - 1]);
		if (letter == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
			usage_error("there is no option '-%c'", optopt);
		if (letter == '?')
			usage_error("there is no option '%s'", argv[optind - 1]);
		take_option(options, letter);
	}

	command = find_command(optind < argc ? argv[optind++] : "list");
	operands = argc - optind;
	if (operands < command->fewest_operands)
		usage_error("%s needs %s", command->name, command->operands);
	if (operands > command->most_operands)
		usage_error("%s does not expect '%s'", command->name,
			    argv[optind + command->most_operands]);
	options->command = command;
	options->pool = operands > 0 ? argv[optind] : NULL;
	options->offset = operands > 1 ? argv[optind + 1] : NULL;
	check_options(options);
}

uint64_t option_limit(const struct options *options, uint64_t usual)
{
	if (option_given(options, OPTION_LIMIT))
		return options->limit;
	return option_given(options, OPTION_ALL) ? UINT64_MAX : usual;
}

uint64_t option_depth(const struct options *options, uint64_t usual)
{
	if (option_given(options, OPTION_DEPTH))
		return options->depth;
	return option_given(options, OPTION_ALL) ? UINT64_MAX : usual;
}
