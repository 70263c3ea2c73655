/* SPDX-License-Identifier: MIT */
#ifndef PM_CHANNEL_H
#define PM_CHANNEL_H

#include "handle.h"

#pragma GCC visibility push(hidden)

/* Returns an end's descriptor. */
int pm_service_open(const struct poolmem *pool, const char *name, const char *type, bool is_caller);

/* @command is CONNECT or ANSWER. */
int pm_connection_open(const struct poolmem *pool, unsigned long command,
		       struct poolmem_ioc_connection *connection);

#pragma GCC visibility pop

#endif
