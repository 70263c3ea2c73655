/* SPDX-License-Identifier: MIT */
#ifndef PM_ENVIRONMENT_H
#define PM_ENVIRONMENT_H

#pragma GCC visibility push(hidden)

/* POOLMEM_LEAKS: one buffer in how many is traced; 0 if none. */
unsigned int pm_environment_leaks(void);

enum pm_poison { PM_POISON_ON, PM_POISON_UNPADDED, PM_POISON_OFF };

/* POOLMEM_POISON */
enum pm_poison pm_environment_poison(void);

#pragma GCC visibility pop

#endif
