// SPDX-License-Identifier: GPL-2.0-only
/* The shmem file under each pool. */

#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/shmem_fs.h>

#include "compat.h"
#include "os/shmem.h"
#include "os/system.h"

static struct vfsmount *mount;
static bool has_huge_pages;

int poolmem_backing_init(void)
{
	struct file_system_type *tmpfs = get_fs_type("tmpfs");
	char options[] = "huge=within_size";

	if (!tmpfs)
		return -ENODEV;

	/* tmpfs refuses the option where the kernel or the CPU has no huge pages. */
	mount = vfs_kern_mount(tmpfs, SB_KERNMOUNT, KBUILD_MODNAME, options);
	has_huge_pages = !IS_ERR(mount);
	if (mount == ERR_PTR(-EINVAL))
		mount = vfs_kern_mount(tmpfs, SB_KERNMOUNT, KBUILD_MODNAME, NULL);
	module_put(tmpfs->owner);
	return PTR_ERR_OR_ZERO(mount);
}

/* Mappings that outlive the module keep the mount. */
void poolmem_backing_exit(void)
{
	mntput(mount);
}

u64 poolmem_system_features(void)
{
	return has_huge_pages ? POOLMEM_FEATURE_HUGE_PAGES : 0;
}

struct poolmem_backing *poolmem_backing_create(u64 range)
{
	struct poolmem_backing *backing = kmalloc(sizeof(*backing), GFP_KERNEL_ACCOUNT);
	struct file *file;

	if (!backing)
		return ERR_PTR(-ENOMEM);

	file = shmem_file_setup_with_mnt(mount, KBUILD_MODNAME, 0, POOLMEM_SHMEM_NORESERVE);
	if (IS_ERR(file))
		goto free;
	file->f_flags |= O_LARGEFILE;
	backing->file = file;

	file = dentry_open(&file->f_path, O_RDONLY | O_LARGEFILE, current_cred());
	if (IS_ERR(file))
		goto put;
	backing->read_only_file = file;
	xa_init_flags(&backing->payers, XA_FLAGS_ACCOUNT);

	/* With no permission bits, /proc/PID/map_files cannot reopen it for writing. */
	file_inode(file)->i_mode = S_IFREG;
	return backing;

put:
	fput(backing->file);
free:
	kfree(backing);
	/* shmem reports a failed inode allocation as a full disk. */
	return file == ERR_PTR(-ENOSPC) ? ERR_PTR(-ENOMEM) : ERR_CAST(file);
}

void poolmem_backing_destroy(struct poolmem_backing *backing)
{
	xa_destroy(&backing->payers);
	fput(backing->read_only_file);
	fput(backing->file);
	kfree(backing);
}

/* Nothing else changes the size, and the pool's space lock orders these calls. */
void poolmem_backing_grow(struct poolmem_backing *backing, u64 extent)
{
	i_size_write(file_inode(backing->file), extent);
}

u64 poolmem_backing_resident(const struct poolmem_backing *backing)
{
	return (u64)READ_ONCE(backing->file->f_mapping->nrpages) << PAGE_SHIFT;
}
