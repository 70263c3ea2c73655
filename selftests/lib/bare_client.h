/* SPDX-License-Identifier: GPL-2.0-only */
/* A client that uses the ioctls without the library. Each helper gives up if its command fails. */
#ifndef SELFTESTS_BARE_CLIENT_H
#define SELFTESTS_BARE_CLIENT_H

#include <sys/mman.h>

#include "common.h"

#define CHUNK ((uint64_t)POOLMEM_CHUNK_SIZE)

/* Like raw(), but gives the struct as the kernel left it: bare(fd, INFO, info).range. */
#define bare(fd, command, type, ...) ({							\
	struct poolmem_ioc_##type reply_ = { .size = sizeof(reply_), __VA_ARGS__ };	\
											\
	require(ioctl(fd, POOLMEM_IOC_##command, &reply_) >= 0);			\
	reply_;										\
})

#define bare_attach(...) ({			\
	const int fd_ = bare_open();		\
						\
	bare(fd_, ATTACH, attach, __VA_ARGS__);	\
	fd_;					\
})

static inline int bare_open(void)
{
	const int fd = open(POOLMEM_DEVICE, O_RDWR | O_CLOEXEC);

	require(fd >= 0);
	return fd;
}

static inline uint64_t bare_alloc(int fd, uint64_t bytes)
{
	return bare(fd, ALLOC, alloc, .bytes = bytes).offset;
}

static inline struct poolmem_totals bare_totals(int fd)
{
	return bare(fd, STATS, stats).totals;
}

static inline char *bare_map(int fd, uint64_t offset, size_t length)
{
	char *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	require(memory != MAP_FAILED);
	return memory;
}

static inline char *bare_map_all(int fd)
{
	return bare_map(fd, 0, bare(fd, INFO, info).range);
}

static inline bool is_all_zero(const char *memory, size_t size)
{
	return !memory[0] && !memcmp(memory, memory + 1, size - 1);
}

#endif
