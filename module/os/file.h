/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_OS_FILE_H
#define POOLMEM_OS_FILE_H

#include "types.h"

struct poolmem_file;

struct poolmem_file_ops {
	const char *name;
	__poll_t (*poll)(struct poolmem_file *file);
	void (*describe)(struct poolmem_file *file, char *text, size_t size);	/* for fdinfo */
	void (*flush)(struct poolmem_file *file);	/* a descriptor is closed; optional */
	void (*release)(struct poolmem_file *file);
};

/* An anonymous file, embedded in the object that it stands for. */
struct poolmem_file {
	const struct poolmem_file_ops *ops;
	wait_queue_head_t *wait;	/* what poll() sleeps on; set it before installing */
	struct file *vfs_file;
	int fd;
};

/*
 * Does all that can fail in making a close-on-exec descriptor with the open()
 * flags @flags. Then call one of the next two. Discarding does not call release().
 */
int __must_check poolmem_file_prepare(struct poolmem_file *file, const struct poolmem_file_ops *ops,
				      int flags);
int poolmem_file_install(struct poolmem_file *file);
void poolmem_file_discard(struct poolmem_file *file);

/* Returns the file behind @fd with a reference, or NULL unless it has these @ops. */
struct poolmem_file *poolmem_file_get(int fd, const struct poolmem_file_ops *ops);
void poolmem_file_put(struct poolmem_file *file);
bool poolmem_file_is_nonblocking(const struct poolmem_file *file);

static inline bool poolmem_file_is_at(const struct poolmem_file *file, int fd)
{
	struct poolmem_file *found = poolmem_file_get(fd, file->ops);

	if (found)
		poolmem_file_put(found);
	return found == file;
}

#endif
