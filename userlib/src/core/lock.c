// SPDX-License-Identifier: MIT
/* The process-wide lock, and the list of handles that it guards. */

#include <pthread.h>

#include "lock.h"
#include "util.h"

struct pm_list pm_handles;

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

bool pm_lock_enter_if_unused(void)
{
	if (pthread_mutex_trylock(&lock))
		return false;
	holders_cancel_state = pm_disable_cancel();
	if (!pm_handles.first)
		return true;
	pm_lock_leave();
	return false;
}
