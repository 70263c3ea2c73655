// SPDX-License-Identifier: GPL-2.0-only
/* Anonymous files for objects of the higher layers. */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/seq_file.h>

#include "os/file.h"

static __poll_t file_poll(struct file *vfs_file, struct poll_table_struct *table)
{
	struct poolmem_file *file = vfs_file->private_data;

	poll_wait(vfs_file, file->wait, table);
	/* Pairs with wq_has_sleeper() in the waker. */
	smp_mb();
	return file->ops->poll(file);
}

static void file_show_fdinfo(struct seq_file *seq, struct file *vfs_file)
{
	struct poolmem_file *file = vfs_file->private_data;
	char text[160];

	if (!file->ops->describe)
		return;
	file->ops->describe(file, text, sizeof(text));
	seq_puts(seq, text);
}

static int file_flush(struct file *vfs_file, fl_owner_t owner)
{
	struct poolmem_file *file = vfs_file->private_data;

	if (file->ops->flush)
		file->ops->flush(file);
	return 0;
}

static int file_release(struct inode *inode, struct file *vfs_file)
{
	struct poolmem_file *file = vfs_file->private_data;

	if (file)
		file->ops->release(file);
	return 0;
}

static const struct file_operations file_fops = {
	.owner = THIS_MODULE,
	.poll = file_poll,
	.show_fdinfo = file_show_fdinfo,
	.flush = file_flush,
	.release = file_release,
};

int poolmem_file_prepare(struct poolmem_file *file, const struct poolmem_file_ops *ops, int flags)
{
	file->ops = ops;
	file->fd = get_unused_fd_flags(O_CLOEXEC);
	if (file->fd < 0)
		return file->fd;

	file->vfs_file = anon_inode_getfile(ops->name, &file_fops, file, flags);
	if (IS_ERR(file->vfs_file))
		put_unused_fd(file->fd);
	return PTR_ERR_OR_ZERO(file->vfs_file);
}

int poolmem_file_install(struct poolmem_file *file)
{
	/* Another thread may close the descriptor, and so free @file, at once. */
	const int fd = file->fd;

	fd_install(fd, file->vfs_file);
	return fd;
}

void poolmem_file_discard(struct poolmem_file *file)
{
	file->vfs_file->private_data = NULL;
	fput(file->vfs_file);
	put_unused_fd(file->fd);
}

struct poolmem_file *poolmem_file_get(int fd, const struct poolmem_file_ops *ops)
{
	struct file *vfs_file = fget(fd);
	struct poolmem_file *file;

	if (!vfs_file)
		return NULL;
	file = vfs_file->private_data;
	if (vfs_file->f_op == &file_fops && file->ops == ops)
		return file;
	fput(vfs_file);
	return NULL;
}

void poolmem_file_put(struct poolmem_file *file)
{
	fput(file->vfs_file);
}

bool poolmem_file_is_nonblocking(const struct poolmem_file *file)
{
	return READ_ONCE(file->vfs_file->f_flags) & O_NONBLOCK;
}
