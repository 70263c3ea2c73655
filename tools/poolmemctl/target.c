// SPDX-License-Identifier: GPL-2.0-only
/* From what the user calls a pool to what the kernel does. */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"
#include "target.h"
#include "units.h"

/* No pool has id 0, so the call always fails: with EPERM only if the caller lacks privilege. */
bool sees_every_pool(void)
{
	struct poolmem_ioc_stats stats = {
		.size = sizeof(stats),
		.target.kind = POOLMEM_TARGET_ID,
	};

	return device_call(POOLMEM_IOC_STATS, &stats) != -EPERM;
}

static struct poolmem_target by_id(uint64_t id)
{
	return (struct poolmem_target){ .kind = POOLMEM_TARGET_ID, .value = id };
}

/* Merely opening a device or a FIFO can have effects, so the type is checked first. */
static int open_key(const char *path, int access, struct poolmem_target *target)
{
	struct stat file;
	int fd;

	if (stat(path, &file))
		return -errno;
	if (!S_ISREG(file.st_mode))
		return -ENODEV;
	fd = open(path, access | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	*target = (struct poolmem_target){ .kind = POOLMEM_TARGET_KEY, .value = fd };
	return fd < 0 ? -errno : 0;
}

/* Empty for an anonymous pool, which is listed only if its id may be used. */
static char *listed_path(uint64_t id)
{
	struct report list;
	char *path = NULL;
	uint32_t i;

	report_list_pools(&list);
	for (i = 0; !path && i < report_count(&list, POOL); i++) {
		const struct poolmem_pool_record *pool = report_at(&list, POOL, i);

		if (pool->id == id)
			path = must(strdup(pool->path));
	}
	report_free(&list);
	if (!path)
		fail(STATUS_NOT_FOUND, "no pool that you can read has id %ju; root sees them all",
		     (uintmax_t)id);
	return path;
}

struct poolmem_target target_open(const char *name, int access)
{
	const bool privileged = sees_every_pool();
	struct poolmem_target target = {};
	scoped_text path = NULL;
	uint64_t id;
	int err;

	if (parse_number(name, &id)) {
		path = privileged ? NULL : listed_path(id);
		if (!path || !*path)
			return by_id(id);
		name = path;
	}

	err = open_key(name, access, &target);
	if (err == -EACCES || err == -EPERM || err == -EROFS)
		fail(STATUS_DENIED, "no permission to %s '%s': use sudo, or ask its owner",
		     access == O_RDWR ? "write" : "read", name);
	if (err == -ENODEV)
		fail(STATUS_NOT_FOUND, "'%s' is not a regular file, so it names no pool", name);
	if (err == -ENOENT || err == -ENOTDIR)
		fail(STATUS_NOT_FOUND, "there is no file '%s'; see poolmemctl list", name);
	target_check(name, err);
	return target;
}

int target_open_listed(const struct poolmem_pool_record *pool, struct poolmem_target *target)
{
	*target = by_id(pool->id);
	return !pool->path[0] || sees_every_pool() ? 0 : open_key(pool->path, O_RDONLY, target);
}

void target_close(const struct poolmem_target *target)
{
	if (target->kind == POOLMEM_TARGET_KEY)
		close(target->value);
}

void target_check(const char *name, int err)
{
	/* Without root, the id of a pool that has gone is refused like another user's. */
	if (err == -ENOENT || err == -EPERM)
		fail(STATUS_NOT_FOUND, "no pool '%s' is open; see poolmemctl list", name);
	if (err == -EOVERFLOW)
		fail(STATUS_FAILED, "pool '%s' has too many buffers for this report; try show",
		     name);
	if (err)
		fail(STATUS_FAILED, "pool '%s': %s", name, strerror(-err));
}

void target_report(const char *name, uint32_t types, struct report *report)
{
	const struct poolmem_target target = target_open(name, O_RDONLY);

	target_check(name, report_take(report, &target, types));
	target_close(&target);
}
