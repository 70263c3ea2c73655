/* SPDX-License-Identifier: MIT */
#ifndef PM_CLIENT_H
#define PM_CLIENT_H

/*
 * Telling the library's descriptors from the program's.
 *
 * A program may close all its descriptors, as daemons do, and then get the same numbers for
 * other files. So whatever the library does unasked, at a fork or at a thread's exit, and
 * poolmem_close() as well, first checks that the number still refers to the handle's client.
 */

#include "handle.h"

#pragma GCC visibility push(hidden)

/* The id of the client that @fd refers to, or 0 if that is no client of the handle's pool. */
uint64_t pm_client_id(const struct poolmem *pool, int fd);

/*
 * Returns whether pool->fd is still the handle's client, and sets it to -1 if not. A handle that
 * is still being opened passes unchecked. Needs the lock, and keeps errno.
 */
bool pm_client_check(struct poolmem *pool);

#pragma GCC visibility pop

#endif
