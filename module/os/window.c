// SPDX-License-Identifier: GPL-2.0-only
/* Memory that processes share with the kernel, and can write only in part. */

#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "os/window.h"

struct poolmem_windows {
	struct kref kref;
	void *memory;
	size_t length;
};

/* One descriptor's rights. */
struct window {
	struct poolmem_windows *windows;
	struct poolmem_range writable;
};

struct poolmem_windows *poolmem_windows_create(size_t length)
{
	struct poolmem_windows *windows = kmalloc(sizeof(*windows), GFP_KERNEL_ACCOUNT);

	if (!windows)
		return NULL;

	kref_init(&windows->kref);
	windows->length = length;
	windows->memory = __vmalloc(length, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (windows->memory)
		return windows;
	kfree(windows);
	return NULL;
}

void *poolmem_windows_memory(const struct poolmem_windows *windows)
{
	return windows->memory;
}

struct poolmem_windows *poolmem_windows_get(struct poolmem_windows *windows)
{
	kref_get(&windows->kref);
	return windows;
}

static void release(struct kref *kref)
{
	struct poolmem_windows *windows = container_of(kref, typeof(*windows), kref);

	vfree(windows->memory);
	kfree(windows);
}

void poolmem_windows_put(struct poolmem_windows *windows)
{
	kref_put(&windows->kref, release);
}

static int window_mmap(struct file *file, struct vm_area_struct *vma)
{
	const struct window *window = file->private_data;
	const unsigned long pages = window->windows->length >> PAGE_SHIFT;
	size_t start, end, offset;
	bool may_write;
	int err = 0;

	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff > pages ||
	    vma_pages(vma) > pages - vma->vm_pgoff)
		return -EINVAL;

	start = vma->vm_pgoff << PAGE_SHIFT;
	end = start + (vma_pages(vma) << PAGE_SHIFT);
	may_write = start >= window->writable.start && end <= window->writable.end;
	if ((vma->vm_flags & VM_WRITE) && !may_write)
		return -EACCES;

	vm_flags_mod(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP, may_write ? 0 : VM_MAYWRITE);
	for (offset = start; !err && offset < end; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset - start,
				     vmalloc_to_page(window->windows->memory + offset));
	return err;
}

static void free_window(struct window *window)
{
	poolmem_windows_put(window->windows);
	kfree(window);
}

static int window_release(struct inode *inode, struct file *file)
{
	free_window(file->private_data);
	return 0;
}

static const struct file_operations window_fops = {
	.owner = THIS_MODULE,
	.mmap = window_mmap,
	.release = window_release,
};

int poolmem_window_install(struct poolmem_windows *windows, struct poolmem_range writable)
{
	struct window *window = kmalloc(sizeof(*window), GFP_KERNEL_ACCOUNT);
	int fd;

	if (!window)
		return -ENOMEM;

	*window = (struct window){ poolmem_windows_get(windows), writable };
	fd = anon_inode_getfd("[poolmem-lane]", &window_fops, window, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		free_window(window);
	return fd;
}
