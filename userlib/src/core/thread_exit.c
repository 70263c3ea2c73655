// SPDX-License-Identifier: MIT
/* A callback at thread exit, which can be withdrawn when a plugin is unloaded. */

#include <pthread.h>

#include "thread_exit.h"
#include "util.h"

static pthread_key_t key;
static bool has_key;
static unsigned int running;

static void run(void *callback)
{
	__atomic_add_fetch(&running, 1, __ATOMIC_SEQ_CST);
	((void (*)(void))callback)();
	__atomic_sub_fetch(&running, 1, __ATOMIC_SEQ_CST);
}

static void __attribute__((constructor(101))) create_key(void)
{
	has_key = !pthread_key_create(&key, run);
}

bool pm_thread_exit_register(void (*callback)(void))
{
	return load_relaxed(&has_key) && !pthread_setspecific(key, callback);
}

void pm_thread_exit_cancel_all(void)
{
	if (__atomic_exchange_n(&has_key, false, __ATOMIC_SEQ_CST))
		pthread_key_delete(key);
	while (__atomic_load_n(&running, __ATOMIC_SEQ_CST))
		pm_pause();
}

void pm_thread_exit_reset(void)
{
	running = 0;
}
