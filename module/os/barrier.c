// SPDX-License-Identifier: GPL-2.0-only
/* Memory barriers on behalf of user threads, as membarrier() makes them. */

#include <linux/cpumask.h>
#include <linux/smp.h>

#include "os/barrier.h"

static void barrier_here(void *unused)
{
	/* Stands for the compiler barrier of whichever thread was interrupted. */
	smp_mb();
}

/* A thread that is switched in or out meanwhile gets its barrier from the scheduler. */
static void find_cpus(struct pid *process, struct cpumask *cpus)
{
#ifdef CONFIG_SMP
	struct task_struct *leader, *thread;

	rcu_read_lock();
	leader = pid_task(process, PIDTYPE_TGID);
	if (leader) {
		for_each_thread(leader, thread)
			if (thread != current && READ_ONCE(thread->on_cpu))
				__cpumask_set_cpu(task_cpu(thread), cpus);
	}
	rcu_read_unlock();
#endif
}

void poolmem_barrier(struct pid *process)
{
	cpumask_var_t cpus;

	/* A thread that is found off its CPU will see what the caller has stored. */
	smp_mb();
	if (zalloc_cpumask_var(&cpus, GFP_NOWAIT | __GFP_NOWARN)) {
		find_cpus(process, cpus);
		/* A switch between two of its threads has no barrier, and one pass can miss both. */
		smp_rmb();
		find_cpus(process, cpus);
		on_each_cpu_mask(cpus, barrier_here, NULL, true);
		free_cpumask_var(cpus);
	} else {
		on_each_cpu(barrier_here, NULL, true);
	}
	/* What the threads did before their barriers is visible from here on. */
	smp_mb();
}
