/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_BASE_H
#define SHIM_BASE_H

/*
 * Stands in for module/base.h, so that the portable layers build unmodified in user space.
 * With SHIM_CHECKS, lock assertions hold and allocations are counted and can fail.
 */

#include "basics.h"
#include "bits.h"
#include "containers.h"
#include "tasks.h"

#define trace_poolmem_alloc(...)	((void)0)
#define trace_poolmem_free(...)		((void)0)
#define trace_poolmem_refill(...)	((void)0)
#define trace_poolmem_send(...)		((void)0)
#define trace_poolmem_receive(...)	((void)0)
#define trace_poolmem_send_enabled()	false
#define trace_poolmem_receive_enabled()	false
#define trace_poolmem_trim(...)		((void)0)
#define trace_poolmem_teardown(...)	((void)0)

#endif
