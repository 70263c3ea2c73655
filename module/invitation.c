// SPDX-License-Identifier: GPL-2.0-only
/*
 * Invitations.
 *
 * The kernel cannot take a file away from the processes that have copies of it. So
 * an invitation is a file of its own, which has the only reference to the client's
 * file and passes every call on to that. Accepting moves the reference into the
 * caller's table of descriptors, and leaves all copies of the invitation empty.
 */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "base.h"
#include "invitation.h"

struct invitation {
	spinlock_t lock;		/* @client */
	struct file *client;		/* NULL once accepted */

	/* An epoll can outlive the client, so it waits here and the wakes are relayed. */
	wait_queue_head_t wait;
	wait_queue_head_t *client_wait;
	struct wait_queue_entry relay;
};

static struct file *get_client(const struct file *file)
{
	struct invitation *invitation = file->private_data;
	struct file *client;

	spin_lock(&invitation->lock);
	client = invitation->client ? get_file(invitation->client) : NULL;
	spin_unlock(&invitation->lock);
	return client;
}

/* The caller gets the invitation's reference. */
static struct file *take_client(struct invitation *invitation)
{
	struct file *client = NULL;

	spin_lock(&invitation->lock);
	swap(client, invitation->client);
	spin_unlock(&invitation->lock);

	if (client) {
		remove_wait_queue(invitation->client_wait, &invitation->relay);
		wake_up_all(&invitation->wait);
	}
	return client;
}

static int relay_wake(struct wait_queue_entry *relay, unsigned int mode, int flags, void *key)
{
	wake_up_all(&container_of(relay, struct invitation, relay)->wait);
	return 0;
}

/* The client checks the argument, and lets only one caller through. Nothing may fail after it. */
static long accept(struct invitation *invitation, struct file *client, unsigned long argument)
{
	const int fd = get_unused_fd_flags(O_CLOEXEC);
	long err;

	if (fd < 0)
		return fd;
	err = client->f_op->unlocked_ioctl(client, POOLMEM_IOC_ACCEPT, argument);
	if (err) {
		put_unused_fd(fd);
		return err;
	}
	fd_install(fd, take_client(invitation));
	return fd;
}

static long invitation_ioctl(struct file *file, unsigned int number, unsigned long argument)
{
	struct file *client = get_client(file);
	long ret;

	if (!client)
		return _IOC_TYPE(number) == POOLMEM_IOC_TYPE ? -EALREADY : -ENOTTY;
	if (number == POOLMEM_IOC_ACCEPT)
		ret = accept(file->private_data, client, argument);
	else
		ret = client->f_op->unlocked_ioctl(client, number, argument);
	fput(client);
	return ret;
}

static unsigned long invitation_get_unmapped_area(struct file *file, unsigned long address,
						  unsigned long length, unsigned long pgoff,
						  unsigned long flags)
{
	struct file *client = get_client(file);

	if (!client)
		return -EALREADY;
	address = client->f_op->get_unmapped_area(client, address, length, pgoff, flags);
	fput(client);
	return address;
}

static int invitation_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct file *client = get_client(file);
	int err;

	if (!client)
		return -EALREADY;
	err = client->f_op->mmap(client, vma);
	fput(client);
	return err;
}

static __poll_t invitation_poll(struct file *file, struct poll_table_struct *table)
{
	struct invitation *invitation = file->private_data;
	struct file *client;
	__poll_t events;

	poll_wait(file, &invitation->wait, table);
	client = get_client(file);
	if (!client)
		return EPOLLHUP;
	events = vfs_poll(client, NULL);
	fput(client);
	return events;
}

static void invitation_show_fdinfo(struct seq_file *seq, struct file *file)
{
	struct file *client = get_client(file);

	if (client) {
		client->f_op->show_fdinfo(seq, client);
		fput(client);
	}
}

static int invitation_flush(struct file *file, fl_owner_t owner)
{
	struct file *client = get_client(file);

	if (client) {
		client->f_op->flush(client, owner);
		fput(client);
	}
	return 0;
}

static int invitation_release(struct inode *inode, struct file *file)
{
	struct invitation *invitation = file->private_data;
	struct file *client = take_client(invitation);

	if (client)
		fput(client);
	kfree(invitation);
	return 0;
}

static const struct file_operations invitation_fops = {
	.owner = THIS_MODULE,
	.flush = invitation_flush,
	.release = invitation_release,
	.unlocked_ioctl = invitation_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.get_unmapped_area = invitation_get_unmapped_area,
	.mmap = invitation_mmap,
	.poll = invitation_poll,
	.show_fdinfo = invitation_show_fdinfo,
};

static struct file *create_empty(void)
{
	struct invitation *invitation = kzalloc(sizeof(*invitation), GFP_KERNEL_ACCOUNT);
	struct file *file;

	if (!invitation)
		return ERR_PTR(-ENOMEM);

	spin_lock_init(&invitation->lock);
	init_waitqueue_head(&invitation->wait);
	init_waitqueue_func_entry(&invitation->relay, relay_wake);
	file = anon_inode_getfile("[poolmem]", &invitation_fops, invitation, O_RDWR);
	if (IS_ERR(file))
		kfree(invitation);
	return file;
}

/* The client's file is made last, since releasing it would close the client. */
int poolmem_invitation_install(const struct file_operations *client_fops, void *client,
			       wait_queue_head_t *wait)
{
	const int fd = get_unused_fd_flags(O_CLOEXEC);
	struct invitation *invitation;
	struct file *file, *inner;
	int err;

	if (fd < 0)
		return fd;
	file = create_empty();
	err = PTR_ERR_OR_ZERO(file);
	if (err)
		goto put_fd;
	inner = anon_inode_getfile("[poolmem]", client_fops, client, O_RDWR);
	err = PTR_ERR_OR_ZERO(inner);
	if (err)
		goto put_file;

	invitation = file->private_data;
	invitation->client = inner;
	invitation->client_wait = wait;
	add_wait_queue(wait, &invitation->relay);
	fd_install(fd, file);
	return fd;

put_file:
	fput(file);
put_fd:
	put_unused_fd(fd);
	return err;
}
