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
#include "os/room.h"
#include "os/share.h"

struct poolmem_share {
	struct file *file;
	void *memory;
	size_t head;		/* the length of @memory */
	size_t length;
	struct page *tail[];	/* the pages after @head; each is set once */
};

static struct page *reach_page(struct poolmem_share *share, size_t offset, gfp_t gfp)
{
	struct page **slot, *page, *other;

	if (offset < share->head)
		return vmalloc_to_page(share->memory + offset);

	slot = &share->tail[(offset - share->head) >> PAGE_SHIFT];
	/* Pairs with the cmpxchg() below: the page has been cleared. */
	page = smp_load_acquire(slot);
	if (page)
		return page;

	page = alloc_page(gfp | __GFP_ZERO | __GFP_NOWARN);
	other = page ? cmpxchg(slot, NULL, page) : NULL;
	if (other)
		__free_page(page);
	return other ?: page;
}

void *poolmem_share_reach(struct poolmem_share *share, size_t offset)
{
	struct page *page;

	if (WARN_ON_ONCE(offset >= share->length))
		return NULL;
	if (offset < share->head)
		return share->memory + offset;

	page = reach_page(share, offset, poolmem_room_gfp());
	return page ? page_address(page) + offset_in_page(offset) : NULL;
}

static vm_fault_t share_fault(struct vm_fault *vmf)
{
	struct poolmem_share *share = vmf->vma->vm_file->private_data;

	if (vmf->pgoff >= share->length >> PAGE_SHIFT)
		return VM_FAULT_SIGBUS;

	vmf->page = reach_page(share, vmf->pgoff << PAGE_SHIFT, GFP_KERNEL_ACCOUNT);
	if (!vmf->page)
		return VM_FAULT_OOM;
	get_page(vmf->page);
	return 0;
}

static const struct vm_operations_struct share_vm_ops = {
	.fault = share_fault,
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
	vma->vm_ops = &share_vm_ops;
	for (offset = 0; !err && offset < share->head; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page(share->memory + offset));
	return err;
}

static void free_share(struct poolmem_share *share)
{
	size_t i;

	for (i = 0; i < (share->length - share->head) >> PAGE_SHIFT; i++)
		if (share->tail[i])
			put_page(share->tail[i]);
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

struct poolmem_share *poolmem_share_create(size_t length, size_t head, void **memory)
{
	struct file *file = ERR_PTR(-ENOMEM);
	struct poolmem_share *share;

	share = kzalloc(struct_size(share, tail, (length - head) >> PAGE_SHIFT),
			GFP_KERNEL_ACCOUNT);
	if (!share)
		return ERR_CAST(file);

	share->length = length;
	share->head = head;
	share->memory = __vmalloc(head, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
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

struct poolmem_share *poolmem_share_get(struct poolmem_share *share)
{
	get_file(share->file);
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
