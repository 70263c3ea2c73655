/* SPDX-License-Identifier: MIT */
#ifndef PM_ATTACH_H
#define PM_ATTACH_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/* Attaches the client @fd as poolmem_open() describes, but does not wait. The arguments are valid. */
int pm_attach(int fd, const char *path, int flags, const struct poolmem_options *options);

#pragma GCC visibility pop

#endif
