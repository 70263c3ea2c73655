// SPDX-License-Identifier: GPL-2.0-only
/* module/os/process.c for a host with one process, which pins nothing. */

#include "os/process.h"

void poolmem_process_get_current(struct poolmem_process *process)
{
	*process = (struct poolmem_process){};
}

void poolmem_process_put(struct poolmem_process *process)
{
}

bool poolmem_process_is_current(const struct poolmem_process *process)
{
	return true;
}

bool poolmem_process_is_running(const struct poolmem_process *process)
{
	return true;
}

bool poolmem_process_has_pinned(const struct poolmem_process *process)
{
	return false;
}

bool poolmem_process_may_have_io(const struct poolmem_process *process)
{
	return false;
}
