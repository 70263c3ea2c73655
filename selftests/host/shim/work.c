// SPDX-License-Identifier: GPL-2.0-only
/* The work queue: one thread, and a list in order of time. */

#include <signal.h>

#include "base.h"

bool shim_work_is_manual;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct work_struct *pending, *running;

static void unlist(struct work_struct *work)
{
	struct work_struct **link = &pending;

	if (!work->is_pending)
		return;
	while (*link != work)
		link = &(*link)->next;
	*link = work->next;
	WRITE_ONCE(work->is_pending, false);
}

static void run_first(void)
{
	struct work_struct *work = pending;

	unlist(work);
	running = work;
	pthread_mutex_unlock(&lock);
	/* As in the kernel: whoever still saw it pending has been seen by it. */
	smp_mb();
	work->run(work);
	pthread_mutex_lock(&lock);
	running = NULL;
	pthread_cond_broadcast(&changed);
}

static void *worker(void *unused)
{
	pthread_mutex_lock(&lock);
	for (;;) {
		if (!pending) {
			pthread_cond_wait(&changed, &lock);
		} else if (pending->due <= ktime_get_ns() / 1000000) {
			run_first();
		} else {
			const struct timespec due = {
				pending->due / 1000, pending->due % 1000 * 1000000
			};

			pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &due);
		}
	}
	return NULL;
}

static void start_worker(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (pthread_create(&thread, &attributes, worker, NULL))
		abort();
	pthread_attr_destroy(&attributes);
}

void shim_queue_work(struct workqueue_struct *queue, struct work_struct *work, unsigned long delay,
		     bool reschedule)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct work_struct **link = &pending;

	if (!shim_work_is_manual)
		pthread_once(&once, start_worker);

	pthread_mutex_lock(&lock);
	if (reschedule || !work->is_pending) {
		unlist(work);
		work->due = jiffies + delay;
		while (*link && (*link)->due <= work->due)
			link = &(*link)->next;
		work->next = *link;
		*link = work;
		WRITE_ONCE(work->is_pending, true);
		pthread_cond_broadcast(&changed);
	}
	pthread_mutex_unlock(&lock);
}

void cancel_work_sync(struct work_struct *work)
{
	pthread_mutex_lock(&lock);
	for (unlist(work); running == work; unlist(work))
		pthread_cond_wait(&changed, &lock);
	pthread_mutex_unlock(&lock);
}

/* As many items as are pending now, whether or not they are due. */
void shim_run_pending_work(void)
{
	const struct work_struct *work;
	unsigned int count = 0;

	pthread_mutex_lock(&lock);
	for (work = pending; work; work = work->next)
		count++;
	while (count-- && pending)
		run_first();
	pthread_mutex_unlock(&lock);
}
