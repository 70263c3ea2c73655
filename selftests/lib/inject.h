/* SPDX-License-Identifier: GPL-2.0-only */
/* Making the kernel fail a chosen allocation or user copy of the calling thread. */
#ifndef SELFTESTS_INJECT_H
#define SELFTESTS_INJECT_H

#include "knobs.h"

/* Lets allocations that may sleep fail too, until knobs_restore(). False if the kernel cannot. */
bool injection_enable(void);

/* Returns the calling thread's switch, to close(). */
int injection_open(void);
void injection_arm(int injector, unsigned int nth);

/* Says whether the fault was injected. It keeps errno. */
bool injection_disarm(int injector);

#endif
