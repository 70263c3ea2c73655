/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_SYSTEM_H
#define POOLMEM_OS_SYSTEM_H

#include "types.h"

/* The machine's RAM, or the limit of the caller's cgroup if that is less. */
u64 poolmem_system_usable_ram(void);

/* How much more the caller's RLIMIT_AS lets it map. */
u64 poolmem_system_address_space(void);

u64 poolmem_system_features(void);
u64 poolmem_system_default_budget(void);
u32 poolmem_system_user(void);
u32 poolmem_system_effective_user(void);
bool poolmem_system_is_admin(void);

#endif
