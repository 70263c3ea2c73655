/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_PRESSURE_H
#define POOLMEM_PRESSURE_H

#include <linux/compiler.h>

int __must_check poolmem_pressure_init(void);
void poolmem_pressure_exit(void);

#endif
