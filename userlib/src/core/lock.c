// SPDX-License-Identifier: MIT
/* The process-wide lock, and the list of handles that it guards. */

#include <pthread.h>

#include "lock.h"
#include "util.h"

struct pm_handles pm_handles;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int holders_cancel_state;

/* Cancellation is disabled because close(), a cancellation point, is called under the lock. */
void pm_lock_enter(void)
{
	const int state = pm_disable_cancel();

	pthread_mutex_lock(&lock);
	holders_cancel_state = state;
}

void pm_lock_leave(void)
{
	const int state = holders_cancel_state;

	pthread_mutex_unlock(&lock);
	pm_restore_cancel(&state);
}
