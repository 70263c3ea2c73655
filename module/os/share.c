// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory shared with one thread. It belongs to a file of its own, since a
 * mapping of the client's file would put off the release that frees its buffers.
 */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "os/share.h"

struct poolmem_share {
	struct file *file;
	void *memory;
	size_t length;
};

static int share_mmap(struct file *file, struct vm_area_struct *vma)
{
	const struct poolmem_share *share = file->private_data;
	size_t offset;
	int err = 0;

	if (vma->vm_pgoff || vma->vm_end - vma->vm_start != share->length ||
	    !(vma->vm_flags & VM_SHARED))
		return -EINVAL;

	vm_flags_mod(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP, 0);
	for (offset = 0; !err && offset < share->length; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page(share->memory + offset));
	return err;
}

static void free_share(struct poolmem_share *share)
{
	vfree(share->memory);
	kfree(share);
}

static int share_release(struct inode *inode, struct file *file)
{
	free_share(file->private_data);
	return 0;
}

static const struct file_operations share_fops = {
	.owner = THIS_MODULE,
	.mmap = share_mmap,
	.release = share_release,
};

struct poolmem_share *poolmem_share_create(size_t length, void **memory)
{
	struct poolmem_share *share = kzalloc(sizeof(*share), GFP_KERNEL_ACCOUNT);
	struct file *file = ERR_PTR(-ENOMEM);

	if (!share)
		return ERR_CAST(file);

	share->length = length;
	share->memory = __vmalloc(length, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (share->memory)
		file = anon_inode_getfile("[poolmem-cache]", &share_fops, share, O_RDWR);
	if (IS_ERR(file)) {
		free_share(share);
		return ERR_CAST(file);
	}
	share->file = file;
	*memory = share->memory;
	return share;
}

void poolmem_share_put(struct poolmem_share *share)
{
	fput(share->file);
}

int poolmem_share_install(struct poolmem_share *share)
{
	const int fd = get_unused_fd_flags(O_CLOEXEC);

	if (fd >= 0)
		fd_install(fd, get_file(share->file));
	return fd;
}
