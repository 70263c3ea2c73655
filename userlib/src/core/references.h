/* SPDX-License-Identifier: MIT */
#ifndef PM_REFERENCES_H
#define PM_REFERENCES_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/* As poolmem_usable_size(), but a parent's link is not enough. */
size_t pm_held_size(struct poolmem *pool, const void *buffer);

#pragma GCC visibility pop

#endif
