// SPDX-License-Identifier: MIT
/* From a path to a pool. */

#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "attach.h"
#include "poison.h"

#define DEFAULT_MODE	0600
#define MEMCHECK_RANGE	(UINT64_C(16) << 30)

/* The path may be a FIFO or a terminal, which the kernel is about to refuse. */
#define HARMLESSLY	(O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_LARGEFILE)

/* O_EXCL is about the pool: a file that an earlier run left behind does not count. */
static int open_key(const char *path, int flags, mode_t mode)
{
	const int how = (flags & O_ACCMODE) | HARMLESSLY;
	int key = open(path, how);

	if (key >= 0 || errno != ENOENT || !(flags & O_CREAT))
		return key;
	if ((flags & O_ACCMODE) != O_RDWR)
		return pm_fail(EACCES);

	key = open(path, how | O_CREAT | O_EXCL, mode ?: DEFAULT_MODE);
	if (key < 0)
		return errno == EEXIST ? open(path, how) : -1;
	if (!fchmod(key, mode ?: DEFAULT_MODE))
		return key;
	pm_close_quietly(key);
	return -1;
}

/* The default range grows with RAM, and Valgrind has little address space to give. */
static uint64_t choose_range(const struct poolmem_options *options)
{
	if (options->range || options->budget || (options->flags & POOLMEM_PREALLOCATE) ||
	    !pm_is_under_memcheck())
		return options->range;
	return (uint64_t)get_phys_pages() * getpagesize() > MEMCHECK_RANGE ? MEMCHECK_RANGE : 0;
}

int pm_attach(int fd, const char *path, int flags, const struct poolmem_options *options)
{
	struct poolmem_ioc_attach request = {
		.flags = (flags & O_CREAT ? POOLMEM_ATTACH_CREATE : 0) |
			 (flags & O_EXCL ? POOLMEM_ATTACH_EXCLUSIVE : 0),
		.pool_flags = (options->flags & POOLMEM_CLASSIC ? POOLMEM_POOL_CLASSIC : 0) |
			      (options->flags & POOLMEM_NO_TRIM ? POOLMEM_POOL_NO_TRIM : 0) |
			      (options->flags & POOLMEM_PREALLOCATE ? POOLMEM_POOL_PREALLOCATE : 0),
		.arenas = options->arenas,
		.budget = options->budget,
		.range = choose_range(options),
		.limit = options->limit,
		.guarantee = options->guarantee,
	};
	int ret;

	PM_UNCANCELLABLE;
	if (!path)
		return pm_ioctl(fd, ATTACH, &request);

	request.flags |= POOLMEM_ATTACH_NAMED;
	request.key = open_key(path, flags, options->mode);
	if (request.key < 0)
		return -1;
	ret = pm_ioctl(fd, ATTACH, &request);
	pm_close_quietly(request.key);
	return ret;
}
