/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_DEBUGFS_H
#define POOLMEM_DEBUGFS_H

void poolmem_debugfs_init(void);
void poolmem_debugfs_exit(void);

#endif
