/* SPDX-License-Identifier: MIT */
#ifndef PM_ENVIRONMENT_H
#define PM_ENVIRONMENT_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* POOLMEM_LEAKS: one buffer in how many is traced; 0 if none. */
unsigned int pm_environment_leaks(void);

/* POOLMEM_REDZONES */
bool pm_environment_redzones(void);

#pragma GCC visibility pop

#endif
