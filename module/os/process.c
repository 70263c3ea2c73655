// SPDX-License-Identifier: GPL-2.0-only
/*
 * Telling whether a process can still have I/O on pinned pages.
 *
 * A page does not say who pinned it, but I/O leaves traces in its process:
 *
 * - The first pin marks the address space for good, and a fork does not copy the mark.
 * - Fixed buffers and RDMA memory count in pinned_vm until they are unpinned.
 * - AIO has a table in the address space until its last request has ended.
 * - An io_uring request keeps the task that submitted it, whoever made the ring.
 *   That task in turn keeps its signal_struct, even after it has left the thread list.
 *
 * mm_count is no use here: an idle CPU can keep a dead address space for ever.
 */

#include <linux/hashtable.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include "compat.h"
#include "os/process.h"

/* The module keeps one reference to one task of a process, so that it can count all others. */
struct poolmem_threads {
	struct hlist_node node;
	struct task_struct *task;
	unsigned int users;
};

static DEFINE_SPINLOCK(threads_lock);
static DEFINE_HASHTABLE(all_threads, 8);

static struct poolmem_threads *find_own_threads(void)
{
	struct poolmem_threads *threads;

	hash_for_each_possible(all_threads, threads, node, (unsigned long)current->signal)
		if (threads->task->signal == current->signal)
			return threads;
	return NULL;
}

void poolmem_process_get_current(struct poolmem_process *process)
{
	struct poolmem_threads *spare = kzalloc(sizeof(*spare), GFP_KERNEL_ACCOUNT | __GFP_NOFAIL);

	spin_lock(&threads_lock);
	process->threads = find_own_threads();
	if (!process->threads) {
		spare->task = get_task_struct(current->group_leader);
		hash_add(all_threads, &spare->node, (unsigned long)current->signal);
		swap(process->threads, spare);
	}
	process->threads->users++;
	spin_unlock(&threads_lock);
	kfree(spare);

	process->mm = current->mm;
	if (process->mm)
		mmgrab(process->mm);
}

void poolmem_process_put(struct poolmem_process *process)
{
	struct poolmem_threads *threads = process->threads;
	bool is_last;

	spin_lock(&threads_lock);
	is_last = !--threads->users;
	if (is_last)
		hash_del(&threads->node);
	spin_unlock(&threads_lock);

	if (is_last) {
		put_task_struct(threads->task);
		kfree(threads);
	}
	if (process->mm)
		mmdrop(process->mm);
}

bool poolmem_process_is_current(const struct poolmem_process *process)
{
	return process->threads->task->signal == current->signal &&
	       (!current->mm || process->mm == current->mm);
}

bool poolmem_process_is_running(const struct poolmem_process *process)
{
	return process->mm && atomic_read(&process->mm->mm_users);
}

bool poolmem_process_has_pinned(const struct poolmem_process *process)
{
	return process->mm && mm_flags_test(MMF_HAS_PINNED, process->mm);
}

static bool has_used_io_uring(const struct task_struct *task)
{
#ifdef CONFIG_IO_URING
	return READ_ONCE(task->io_uring);
#else
	return false;
#endif
}

static bool address_space_may_have_io(const struct poolmem_process *process)
{
	if (!poolmem_process_has_pinned(process))
		return false;
#ifdef CONFIG_AIO
	if (rcu_access_pointer(process->mm->ioctx_table))
		return true;
#endif
	return poolmem_process_is_running(process) || atomic64_read(&process->mm->pinned_vm);
}

static bool task_may_have_io(const struct poolmem_process *process, const struct task_struct *task)
{
	const struct mm_struct *mm = READ_ONCE(task->mm);
	unsigned int references;

	if (!has_used_io_uring(task) && !poolmem_process_has_pinned(process))
		return false;

	/* A task that runs another program has waited for its requests in exec. */
	if (!READ_ONCE(task->exit_state))
		return !mm || mm == process->mm;

	references = refcount_read(&task->usage) - (task == process->threads->task);
	/* A zombie has a reference to itself, which it drops some time after it is reaped. */
	smp_rmb();
	return references > (READ_ONCE(task->exit_state) == EXIT_ZOMBIE);
}

static bool threads_may_have_io(const struct poolmem_process *process)
{
	struct task_struct *kept = process->threads->task, *task;
	unsigned int seen = 1;
	bool may_have_io;

	rcu_read_lock();
	may_have_io = task_may_have_io(process, kept);
	for_each_thread(kept, task) {
		if (task != kept) {
			may_have_io |= task_may_have_io(process, task);
			seen++;
		}
	}
	/* A new thread is counted before it is listed, and RCU keeps those that were seen. */
	smp_rmb();
	may_have_io |= refcount_read(&kept->signal->sigcnt) > seen;
	rcu_read_unlock();
	return may_have_io;
}

bool poolmem_process_may_have_io(const struct poolmem_process *process)
{
	return address_space_may_have_io(process) || threads_may_have_io(process);
}
