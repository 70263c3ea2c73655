/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_DEVICE_H
#define POOLMEMCTL_DEVICE_H

#include "base.h"

/* A client that never attaches. The program ends if the device will not open. */
int device_fd(void);

/* Runs an ioctl on that client. Returns 0 or a negative errno. */
int device_call(unsigned long command, void *argument) __attribute__((warn_unused_result));

#endif
