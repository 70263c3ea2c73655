/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_SHRINKER_H
#define POOLMEM_SHRINKER_H

#include <linux/compiler.h>

int __must_check poolmem_shrinker_init(void);
void poolmem_shrinker_exit(void);

#endif
