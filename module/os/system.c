// SPDX-License-Identifier: GPL-2.0-only
/* What the other layers ask about the machine and the calling task. */

#include <linux/capability.h>
#include <linux/compat.h>
#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/sizes.h>

#include "os/system.h"

/* With this budget, the default range still fits a 32-bit address space. */
#define BUDGET_FOR_32_BITS	SZ_256M

static unsigned long cgroup_limit_pages(void)
{
	unsigned long limit = ULONG_MAX;
#ifdef CONFIG_MEMCG
	struct mem_cgroup *own = get_mem_cgroup_from_mm(current->mm), *memcg;

	for (memcg = own; memcg; memcg = parent_mem_cgroup(memcg))
		limit = min3(limit, READ_ONCE(memcg->memory.max), READ_ONCE(memcg->memory.high));
	mem_cgroup_put(own);
#endif
	return limit;
}

u64 poolmem_system_usable_ram(void)
{
	return (u64)min(totalram_pages(), cgroup_limit_pages()) << PAGE_SHIFT;
}

u64 poolmem_system_address_space(void)
{
	const u64 mapped = current->mm ? (u64)READ_ONCE(current->mm->total_vm) << PAGE_SHIFT : 0;
	const unsigned long limit = rlimit(RLIMIT_AS);

	return limit == RLIM_INFINITY ? U64_MAX : limit - min_t(u64, limit, mapped);
}

u64 poolmem_system_default_budget(void)
{
	const u64 half = poolmem_system_usable_ram() / 2;

	if (!IS_ENABLED(CONFIG_64BIT) || in_compat_syscall())
		return min_t(u64, half, BUDGET_FOR_32_BITS);
	return half;
}

u32 poolmem_system_user(void)
{
	return __kuid_val(current_uid());
}

u32 poolmem_system_effective_user(void)
{
	return __kuid_val(current_euid());
}

bool poolmem_system_is_admin(void)
{
	return ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}
