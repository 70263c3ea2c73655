// SPDX-License-Identifier: GPL-2.0-only
/* The hosted build against the model, on libFuzzer's scripts. */

#include "script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	run_script(data, size);
	return 0;
}
