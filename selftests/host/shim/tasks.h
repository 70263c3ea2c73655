/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_TASKS_H
#define SHIM_TASKS_H

/* Atomics, locks, waiting, time and deferred work. */

#include <pthread.h>
#include <time.h>

#include "basics.h"

#define READ_ONCE(place)		__atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WRITE_ONCE(place, value)	__atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define smp_load_acquire(p)		__atomic_load_n(p, __ATOMIC_ACQUIRE)	/* C11's */
#define smp_store_release(p, value)	__atomic_store_n(p, value, __ATOMIC_RELEASE)	/* too */
#define smp_mb()			__atomic_thread_fence(__ATOMIC_SEQ_CST)	/* likewise */
#define smp_rmb()			__atomic_thread_fence(__ATOMIC_ACQUIRE)	/* likewise */
#define smp_wmb()			__atomic_thread_fence(__ATOMIC_RELEASE)	/* likewise */
#define cpu_relax()			__atomic_signal_fence(__ATOMIC_SEQ_CST)

#define atomic_t			int
#define atomic64_t			s64
#define atomic_read(place)		READ_ONCE(*(place))
#define atomic64_read			atomic_read
#define atomic64_set(place, value)	WRITE_ONCE(*(place), value)
#define atomic64_add_return(n, place)	__atomic_add_fetch(place, n, __ATOMIC_SEQ_CST)
#define atomic64_add(n, place)		__atomic_add_fetch(place, n, __ATOMIC_RELAXED)
#define atomic64_sub(n, place)		__atomic_sub_fetch(place, n, __ATOMIC_RELAXED)
#define atomic_inc_return(place)	atomic64_add_return(1, place)
#define atomic_inc(place)		atomic64_add(1, place)
#define atomic_dec(place)		atomic64_sub(1, place)
#define atomic64_inc_return		atomic_inc_return
#define atomic64_inc			atomic_inc
#define atomic64_dec			atomic_dec
#define atomic64_try_cmpxchg(place, old, new) \
	__atomic_compare_exchange_n(place, old, new, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)

struct kref {
	int count;
};

#define kref_init(kref)			((kref)->count = 1)
#define kref_get(kref)			atomic_inc(&(kref)->count)
#define kref_put(kref, release) \
	(atomic64_add_return(-1, &(kref)->count) ? (void)0 : release(kref))

/* Like the kernel's, it spins for a while before it sleeps. Zero is unlocked. */
struct mutex {
	pthread_mutex_t mutex;
	const void *owner;
};

extern __thread struct task_struct shim_task __attribute__((tls_model("initial-exec")));

struct task_struct {
	const struct task_struct *group_leader;
	const char *comm;
};

void mutex_lock(struct mutex *lock);
bool mutex_trylock(struct mutex *lock);
void mutex_unlock(struct mutex *lock);

#define DEFINE_MUTEX(name)		struct mutex name
#define mutex_init(lock)		memset(lock, 0, sizeof(struct mutex))
#define mutex_destroy(lock)		assert(!(lock)->owner)
#define mutex_lock_nested(lock, ...)	mutex_lock(lock)
#define mutex_lock_nest_lock		mutex_lock_nested
#define mutex_lock_killable(lock)	(mutex_lock(lock), 0)
#define spinlock_t			struct mutex
#define spin_lock_init			mutex_init
#define spin_lock			mutex_lock
#define spin_unlock			mutex_unlock

#ifdef SHIM_CHECKS
#define lockdep_assert_held(lock)	assert(READ_ONCE((lock)->owner) == &shim_task)
#else
#define lockdep_assert_held(lock)	((void)sizeof(lock))
#endif

/* One process, which no signal reaches. */
extern const struct task_struct shim_process;
struct pid;

#define current				(&shim_process)
#define task_tgid(...)			NULL
#define get_pid(pid)			({ pid; })
#define put_pid(pid)			((void)(pid))
#define signal_pending(...)		false
#define fatal_signal_pending(...)	false
#define cond_resched()			((void)0)
#define cond_resched_lock(...)		((void)0)
int pid_vnr(const struct pid *pid);
int num_online_cpus(void);

/* A jiffy is a millisecond. */
u64 shim_clock_ns(clockid_t clock);

#define jiffies \
	((unsigned long)(shim_clock_ns(CLOCK_MONOTONIC_COARSE) / 1000000))
#define msecs_to_jiffies(ms)		((unsigned long)(ms))
#define jiffies64_to_msecs(ticks)	((u64)(ticks))
#define msleep_interruptible(ms)	usleep(1000 * (ms))
#define time_after_eq(a, b)		((long)((a) - (b)) >= 0)
#define NSEC_PER_USEC			1000L
#define ktime_get_ns()			shim_clock_ns(CLOCK_MONOTONIC)
#define local_clock			ktime_get_ns
#define NSEC_PER_MSEC			1000000
#define MAX_SCHEDULE_TIMEOUT		LONG_MAX

struct shim_wait_queue {
	unsigned int wakes;
	unsigned int sleepers;
};

#define wait_queue_head_t			struct shim_wait_queue
#define DECLARE_WAIT_QUEUE_HEAD_ONSTACK(name)	wait_queue_head_t name = {}
#define DECLARE_WAIT_QUEUE_HEAD			DECLARE_WAIT_QUEUE_HEAD_ONSTACK
#define init_waitqueue_head(queue)		(*(queue) = (wait_queue_head_t){})
#define wq_has_sleeper(queue)			atomic64_add_return(0, &(queue)->sleepers)
#define wake_up_all				wake_up
#define wake_up_interruptible_all		wake_up

void wake_up(wait_queue_head_t *queue);

/* Sleeps unless there has been a wake since @wakes. Returns false once @deadline has passed. */
bool shim_sleep(wait_queue_head_t *queue, unsigned int wakes, unsigned long deadline);

#define wait_event_interruptible_timeout(queue, condition, timeout) ({			\
	const unsigned long deadline_ = jiffies + min_t(long, timeout, LONG_MAX / 2);	\
	unsigned int wakes_;								\
	bool holds_;									\
											\
	atomic_inc_return(&(queue).sleepers);						\
	do {										\
		wakes_ = __atomic_load_n(&(queue).wakes, __ATOMIC_SEQ_CST);		\
		holds_ = (condition);							\
	} while (!holds_ && shim_sleep(&(queue), wakes_, deadline_));			\
	atomic_dec(&(queue).sleepers);							\
	(long)holds_;									\
})
#define wait_event_interruptible(queue, condition) \
	(wait_event_interruptible_timeout(queue, condition, MAX_SCHEDULE_TIMEOUT), 0)

struct work_struct {
	void (*run)(struct work_struct *work);
	struct work_struct *next;
	unsigned long due;
	bool is_pending;
};

struct delayed_work {
	struct work_struct work;
};

struct workqueue_struct;

/* One thread runs all work. If this is set first, only shim_run_pending_work() does. */
extern bool shim_work_is_manual;
void shim_run_pending_work(void);

void shim_queue_work(struct workqueue_struct *queue, struct work_struct *work, unsigned long delay,
		     bool reschedule);
void cancel_work_sync(struct work_struct *work);

#define INIT_WORK(item, function)		(*(item) = (struct work_struct){ .run = function })
#define INIT_DELAYED_WORK(item, function)	INIT_WORK(&(item)->work, function)
#define to_delayed_work(item)			container_of(item, struct delayed_work, work)
#define delayed_work_pending(item)		READ_ONCE((item)->work.is_pending)
#define queue_work(queue, item)			shim_queue_work(queue, item, 0, false)
#define queue_delayed_work(queue, item, delay) \
	shim_queue_work(queue, &(item)->work, delay, false)
#define mod_delayed_work(queue, item, delay) \
	shim_queue_work(queue, &(item)->work, delay, true)
#define cancel_delayed_work_sync(item)		cancel_work_sync(&(item)->work)

#endif
