/* SPDX-License-Identifier: MIT */
#ifndef PM_ATTACH_H
#define PM_ATTACH_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/*
 * Attaches the handle's client as poolmem_open() describes; the arguments are valid. Waiting
 * for the pool to appear is a cancellation point, and cancellation destroys the handle.
 */
int pm_attach(struct poolmem *pool, const char *path, int flags,
	      const struct poolmem_options *options);

#pragma GCC visibility pop

#endif
