/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_TARGET_H
#define POOLMEMCTL_TARGET_H

#include "report.h"

/* @name is a path or an id, and @access O_RDONLY or O_RDWR. Fails with advice. */
struct poolmem_target target_open(const char *name, int access);

/* For a pool from the list, which may have gone since. Returns 0 or a negative errno. */
int target_open_listed(const struct poolmem_pool_record *pool, struct poolmem_target *target);
void target_close(const struct poolmem_target *target);

/* Fails with advice if @err, from a command on the pool @name, is not 0. */
void target_check(const char *name, int err);

/* All of the above, for one report. */
void target_report(const char *name, uint32_t types, struct report *report);

bool sees_every_pool(void);

#endif
