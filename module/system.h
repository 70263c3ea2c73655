/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_SYSTEM_H
#define POOLMEM_SYSTEM_H

#include <linux/types.h>

/* The machine's RAM, or the caller's cgroup's limit if that is less. */
u64 poolmem_system_usable_ram(void);

#endif
