// SPDX-License-Identifier: GPL-2.0-only
/* The descriptors of channel ends. */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "core/channel.h"

static __poll_t end_poll(struct file *file, struct poll_table_struct *table)
{
	struct poolmem_end *end = file->private_data;
	__poll_t events = 0;

	poll_wait(file, &end->wait, table);
	/* Pairs with wq_has_sleeper() on the other side. */
	smp_mb();
	if (poolmem_end_is_alone(end))
		events |= end->sends ? EPOLLERR : EPOLLHUP;
	if (poolmem_end_is_ready(end))
		events |= end->sends ? EPOLLOUT | EPOLLWRNORM : EPOLLIN | EPOLLRDNORM;
	return events;
}

static int end_release(struct inode *inode, struct file *file)
{
	poolmem_end_close(file->private_data);
	return 0;
}

static const struct file_operations end_fops = {
	.owner = THIS_MODULE,
	.poll = end_poll,
	.release = end_release,
};

int poolmem_end_install(struct poolmem_end *end, bool nonblock)
{
	return anon_inode_getfd("[poolmem-channel]", &end_fops, end,
				O_CLOEXEC | (end->sends ? O_WRONLY : O_RDONLY) |
				(nonblock ? O_NONBLOCK : 0));
}

int poolmem_end_get(int fd, struct poolmem_end_ref *ref)
{
	struct file *file = fget(fd);

	if (!file)
		return -EBADF;
	if (file->f_op != &end_fops) {
		fput(file);
		return -EBADF;
	}

	ref->end = file->private_data;
	ref->nonblock = READ_ONCE(file->f_flags) & O_NONBLOCK;
	ref->file = file;
	return 0;
}

void poolmem_end_put(const struct poolmem_end_ref *ref)
{
	fput(ref->file);
}
