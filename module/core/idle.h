/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_IDLE_H
#define POOLMEM_IDLE_H

#include "types.h"

/* Call it after anything that may leave memory to give back. */
void poolmem_idle_arm(struct poolmem_pool *pool);
void poolmem_idle_work(struct work_struct *work);

#endif
