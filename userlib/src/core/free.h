/* SPDX-License-Identifier: MIT */
#ifndef PM_FREE_H
#define PM_FREE_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/* The slow path of poolmem_free(). */
int pm_free_slowly(struct poolmem *pool, void *buffer);

#pragma GCC visibility pop

#endif
