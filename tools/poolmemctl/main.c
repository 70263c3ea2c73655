// SPDX-License-Identifier: GPL-2.0-only
/* poolmemctl: who holds the memory of poolmem's pools. */

#include "commands.h"
#include "text.h"

#define JSON	BIT(OPTION_JSON)
#define ROWS	(JSON | BIT(OPTION_ALL) | BIT(OPTION_LIMIT))
#define GRAPH	(ROWS | BIT(OPTION_DOT) | BIT(OPTION_DEPTH))

const struct command commands[] = {
	{ "list", "", "the pools, largest first, each with its largest holder",
	  run_list, 0, 0, JSON },
	{ "show", "POOL", "a pool's totals, clients, channels and accounts",
	  run_show, 1, 1, ROWS },
	{ "top", "[POOL]", "the largest holders and their growth, live",
	  run_top, 0, 1, ROWS | BIT(OPTION_INTERVAL) | BIT(OPTION_COUNT) },
	{ "map", "POOL", "draw the chunks and how full they are",
	  run_map, 1, 1, ROWS },
	{ "retained", "POOL", "what would be freed if each holder went, as a tree",
	  run_retained, 1, 1, GRAPH | BIT(OPTION_MIN) },
	{ "why", "POOL OFFSET", "the paths from holders to one buffer",
	  run_why, 2, 2, GRAPH },
	{ "trim", "POOL", "take back the caches and give back all free RAM",
	  run_trim, 1, 1, JSON },
	{ "metrics", "[POOL]", "statistics in Prometheus's text format",
	  run_metrics, 0, 1, JSON },
	{}
};

int main(int argc, char **argv)
{
	struct options options;

	text_init();
	options_parse(argc, argv, &options);
	options.command->run(&options);
	flush_output();
	return 0;
}
