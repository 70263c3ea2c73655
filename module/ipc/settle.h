/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_SETTLE_H
#define POOLMEM_SETTLE_H

#include "ipc/lane.h"

/* Both need the holders' lock. */

/* Turns the loans of a live lane into references, once its sides have been interrupted. */
void poolmem_settle_loans(struct poolmem_lane *lane);

/*
 * Unpins the disputed buffers that have been returned, and all of the client @closing, unless
 * that is NULL. Returns whether none is left.
 */
bool poolmem_settle_disputes(struct poolmem_lane *lane, const struct poolmem_holder *closing);

#endif
