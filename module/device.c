// SPDX-License-Identifier: GPL-2.0-only
/* /dev/poolmem, and the files of invited and forked clients. */

#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/seq_file.h>

#include "device.h"
#include "invitation.h"
#include "ioctl/dispatch.h"
#include "os/room.h"
#include "os/shmem.h"
#include "pool/teardown.h"
#include "report/report.h"
#include "shrinker.h"

static const struct file_operations client_fops;

static int install_client(struct poolmem_client *client)
{
	if (client->origin == POOLMEM_INVITED)
		return poolmem_invitation_install(&client_fops, client, &client->wait);
	return anon_inode_getfd("[poolmem]", &client_fops, client, O_RDWR | O_CLOEXEC);
}

static int client_open(struct inode *inode, struct file *file)
{
	if ((file->f_flags & O_ACCMODE) != O_RDWR)
		return -EACCES;

	file->private_data = poolmem_client_create();
	return file->private_data ? 0 : -ENOMEM;
}

/* The reaper needs to know whose I/O can reach the client's buffers. */
static void note_user(struct poolmem_client *client)
{
	struct poolmem_user_set *set = &client->holdback.users;
	struct poolmem_pool *pool;

	if (likely(READ_ONCE(set->latest) == current->mm && current->mm))
		return;
	pool = poolmem_client_pool(client);
	if (pool)
		poolmem_users_add_current(&pool->reaper.users, set);
}

/* A process that dies with an inherited descriptor may have used the buffers without a call. */
static int client_flush(struct file *file, fl_owner_t owner)
{
	if (current->flags & PF_EXITING)
		note_user(file->private_data);
	return 0;
}

static int client_release(struct inode *inode, struct file *file)
{
	struct poolmem_client *client = file->private_data;

	/* So may one that was handed a client, and closes it. */
	if (list_empty(&client->holdback.users.members) &&
	    client->identity.pid != task_tgid(current))
		note_user(client);
	poolmem_teardown_close(client, true);
	return 0;
}

static long client_ioctl(struct file *file, unsigned int number, unsigned long argument)
{
	struct poolmem_client *client = file->private_data;
	const bool had_pool = poolmem_client_pool(client);
	long ret;

	poolmem_shrinker_follow(client);
	poolmem_room_settle();
	ret = poolmem_ioctl(client, number, (void __user *)argument, install_client);
	if (unlikely(!had_pool))
		poolmem_shrinker_follow(client);
	/* Afterwards, since the command may attach it. A parent asks INFO of its child's client. */
	if (number != POOLMEM_IOC_INFO)
		note_user(client);
	return ret;
}

static unsigned long client_get_unmapped_area(struct file *file, unsigned long address,
					      unsigned long length, unsigned long pgoff,
					      unsigned long flags)
{
	const struct poolmem_pool *pool = poolmem_client_pool(file->private_data);

	if (!pool)
		return -ENOTCONN;
	return poolmem_backing_place(pool->backing, address, length, pgoff, flags);
}

static int client_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct poolmem_client *client = file->private_data;
	struct poolmem_pool *pool = poolmem_client_pool(client);
	u64 pages;

	if (!pool)
		return -ENOTCONN;

	pages = poolmem_space_range(&pool->heap.space) >> PAGE_SHIFT;
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff > pages ||
	    vma_pages(vma) > pages - vma->vm_pgoff)
		return -EINVAL;

	note_user(client);
	return poolmem_shrinker_add_caller(pool) ?:
	       poolmem_backing_map(pool->backing, vma, client->read_only);
}

static __poll_t client_poll(struct file *file, struct poll_table_struct *table)
{
	struct poolmem_client *client = file->private_data;

	poll_wait(file, &client->wait, table);
	return poolmem_waiter_is_served(&client->watch) ? EPOLLOUT | EPOLLWRNORM : 0;
}

static void client_show_fdinfo(struct seq_file *seq, struct file *file)
{
	struct poolmem_client *client = file->private_data;
	const struct poolmem_pool *pool = poolmem_client_pool(client);
	struct poolmem_client_record record = {};

	if (!pool)
		return;

	poolmem_report_client(client, &record);
	seq_printf(seq, "poolmem-pool:\t%u\n", poolmem_pool_id(pool));
	seq_printf(seq, "poolmem-client:\t%llu\n", record.id);
	seq_printf(seq, "poolmem-account:\t%llu\n", record.account);
	seq_printf(seq, "poolmem-held-buffers:\t%llu\n", record.held_buffers);
	seq_printf(seq, "poolmem-held-bytes:\t%llu\n", record.held_bytes);
	seq_printf(seq, "poolmem-cached-bytes:\t%llu\n", record.cached_bytes);
	seq_printf(seq, "poolmem-reserved-bytes:\t%llu\n", record.reserved_bytes);
	seq_printf(seq, "poolmem-charged-bytes:\t%llu\n", record.charged_bytes);
}

static const struct file_operations client_fops = {
	.owner = THIS_MODULE,
	.open = client_open,
	.flush = client_flush,
	.release = client_release,
	.unlocked_ioctl = client_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.get_unmapped_area = client_get_unmapped_area,
	.mmap = client_mmap,
	.poll = client_poll,
	.show_fdinfo = client_show_fdinfo,
};

struct miscdevice poolmem_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &client_fops,
	.mode = 0660,
};
