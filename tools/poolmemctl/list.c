// SPDX-License-Identifier: GPL-2.0-only
/* poolmemctl list */

#include "commands.h"
#include "survey.h"
#include "views.h"

void run_list(const struct options *options)
{
	struct json_object *pools = survey_pools(NULL, GRAPH_RECORDS);

	if (option_given(options, OPTION_JSON)) {
		print_survey(pools);
		return;
	}
	print_pools(stdout, pools, UINT64_MAX);
	json_object_put(pools);
}
