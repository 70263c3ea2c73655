/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_CGROUP_H
#define POOLMEM_OS_CGROUP_H

/* Memory cgroups, which only exist in the kernel. NULL stands for a kernel that has none. */

#include <linux/memcontrol.h>

#ifdef CONFIG_MEMCG
/* Needs the RCU read lock. */
static inline struct mem_cgroup *poolmem_cgroup_current(void)
{
	return mem_cgroup_from_css(task_css(current, memory_cgrp_id));
}

/* Small, and reused once the cgroup is gone. */
static inline unsigned int poolmem_cgroup_index(const struct mem_cgroup *memcg)
{
	return memcg->css.id;
}

/* Never reused, and never 0. */
static inline unsigned long poolmem_cgroup_serial(const struct mem_cgroup *memcg)
{
	return memcg ? (memcg->css.serial_nr + 1) & LONG_MAX : 1;
}

/* The inode number of its folder. A removed cgroup's pages count toward the nearest one left. */
static inline u64 poolmem_cgroup_inode(struct mem_cgroup *memcg)
{
	while (memcg && !mem_cgroup_online(memcg))
		memcg = parent_mem_cgroup(memcg);
	return memcg ? cgroup_ino(memcg->css.cgroup) : 0;
}
#else
static inline struct mem_cgroup *poolmem_cgroup_current(void)
{
	return NULL;
}

static inline unsigned int poolmem_cgroup_index(const struct mem_cgroup *memcg)
{
	return 0;
}

static inline unsigned long poolmem_cgroup_serial(const struct mem_cgroup *memcg)
{
	return 1;
}

static inline u64 poolmem_cgroup_inode(struct mem_cgroup *memcg)
{
	return 0;
}
#endif

/* mem_cgroup_is_root() needs a symbol that older kernels do not export. */
static inline bool poolmem_cgroup_is_root(struct mem_cgroup *memcg)
{
	return !memcg || !parent_mem_cgroup(memcg);
}

/* From @memcg upward, without the root, which has no limits. */
#define poolmem_for_each_cgroup(level, memcg) \
	for ((level) = (memcg); !poolmem_cgroup_is_root(level); (level) = parent_mem_cgroup(level))

#endif
