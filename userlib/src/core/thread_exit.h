/* SPDX-License-Identifier: MIT */
#ifndef PM_THREAD_EXIT_H
#define PM_THREAD_EXIT_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* Has @callback run when the calling thread exits. Returns false if that cannot be arranged. */
bool pm_thread_exit_register(void (*callback)(void));

/* Before the library's code is unmapped: cancels all callbacks, and waits for running ones. */
void pm_thread_exit_cancel_all(void);

/* In a fork's child, where the threads that were running a callback do not exist. */
void pm_thread_exit_reset(void);

#pragma GCC visibility pop

#endif
