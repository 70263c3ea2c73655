/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_WINDOW_H
#define POOLMEM_OS_WINDOW_H

#include "types.h"

/* Zeroed kernel memory that several processes map. Each can write only its own window of it. */
struct poolmem_windows;

/* Returns NULL on failure. The memory lasts while it is mapped. */
struct poolmem_windows *poolmem_windows_create(size_t length);
void *poolmem_windows_memory(const struct poolmem_windows *windows);
struct poolmem_windows *poolmem_windows_get(struct poolmem_windows *windows);
void poolmem_windows_put(struct poolmem_windows *windows);

/* Returns a descriptor to map it through. */
int __must_check poolmem_window_install(struct poolmem_windows *windows,
					struct poolmem_range writable);

#endif
