/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_DEVICE_H
#define POOLMEMCTL_DEVICE_H

#include "base.h"

/* Runs an ioctl on a client that never attaches. Returns 0 or a negative errno. */
int device_call(unsigned long command, void *argument) __attribute__((warn_unused_result));

#endif
