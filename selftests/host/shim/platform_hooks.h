/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_PLATFORM_HOOKS_H
#define SHIM_PLATFORM_HOOKS_H

#include <poll.h>

#include "os/barrier.h"
#include "os/file.h"
#include "os/io.h"
#include "os/key.h"
#include "os/pages.h"
#include "os/payers.h"
#include "os/room.h"
#include "os/share.h"
#include "os/system.h"
#include "os/window.h"

/* A pool's one mapping, which all its clients in this process share. */
void *shim_backing_memory(struct poolmem_backing *backing);

struct poolmem_share {
	void *memory;
	size_t length;
	int references;
};

/* libc's own, under the names that the linker gives them. */
int __real_open(const char *path, int flags, ...);
int __real_ioctl(int fd, unsigned long number, ...);
void *__real_mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset);
int __real_munmap(void *address, size_t length);
int __real_poll(struct pollfd *fds, nfds_t count, int timeout_ms);

/* The client behind a descriptor from open(POOLMEM_DEVICE), or NULL. */
struct poolmem_client *shim_client_of(int fd);

#endif
