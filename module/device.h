/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_DEVICE_H
#define POOLMEM_DEVICE_H

#include <linux/miscdevice.h>

extern struct miscdevice poolmem_device;

#endif
