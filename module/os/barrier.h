/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_BARRIER_H
#define POOLMEM_OS_BARRIER_H

#include "types.h"

/*
 * A full barrier on each CPU that is running a thread of @process. It pairs with
 * compiler barriers in those threads, and interrupts no other CPU.
 */
void poolmem_barrier(struct pid *process);

#endif
