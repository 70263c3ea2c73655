// SPDX-License-Identifier: GPL-2.0-only
/* The regular file that names a pool. */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/namei.h>

#include "os/key.h"

/* A path, not the caller's file, which could be anything; nor a bare inode, which breaks umount. */
struct poolmem_key {
	struct path path;
	struct inode *inode;
	bool is_writable;
};

static int check_file(const struct file *file)
{
	const umode_t mode = file_inode(file)->i_mode;

	if (S_ISDIR(mode))
		return -EISDIR;
	if (!S_ISREG(mode) || IS_PRIVATE(file_inode(file)))
		return -ENODEV;
	return file->f_mode & FMODE_READ ? 0 : -EACCES;
}

struct poolmem_key *poolmem_key_get(int fd)
{
	struct file *file = fget(fd);
	struct poolmem_key *key;
	int err;

	if (!file)
		return ERR_PTR(-EBADF);

	err = check_file(file);
	key = err ? NULL : kmalloc(sizeof(*key), GFP_KERNEL_ACCOUNT);
	if (key) {
		key->path = file->f_path;
		path_get(&key->path);
		key->inode = file_inode(file);
		key->is_writable = file->f_mode & FMODE_WRITE;
	}
	fput(file);
	return key ?: ERR_PTR(err ?: -ENOMEM);
}

void poolmem_key_put(struct poolmem_key *key)
{
	path_put(&key->path);
	kfree(key);
}

bool poolmem_key_equal(const struct poolmem_key *a, const struct poolmem_key *b)
{
	return a->inode == b->inode;
}

bool poolmem_key_is_writable(const struct poolmem_key *key)
{
	return key->is_writable;
}

/* Walking the name as the caller checks every directory on the way, too. */
bool poolmem_key_is_visible(const struct poolmem_key *key)
{
	char *buffer = kmalloc(PATH_MAX, GFP_KERNEL_ACCOUNT);
	const char *name = buffer ? d_path(&key->path, buffer, PATH_MAX) : ERR_PTR(-ENOMEM);
	bool visible = false;
	struct path path;

	if (!IS_ERR(name) && !d_unlinked(key->path.dentry) && !kern_path(name, 0, &path)) {
		visible = d_inode(path.dentry) == key->inode && !path_permission(&path, MAY_READ);
		path_put(&path);
	}
	kfree(buffer);
	return visible;
}

void poolmem_key_describe(const struct poolmem_key *key, struct poolmem_pool_record *record)
{
	static const char suffix[] = " (deleted)";
	const size_t size = sizeof(record->path);
	const bool deleted = d_unlinked(key->path.dentry);
	const char *name = d_path(&key->path, record->path, size);
	size_t length;

	if (IS_ERR(name))
		name = "(too long)";
	length = strlen(name);
	if (deleted) {
		record->flags |= POOLMEM_POOL_DELETED;
		if (length >= strlen(suffix) && !strcmp(name + length - strlen(suffix), suffix))
			length -= strlen(suffix);
	}
	memmove(record->path, name, length);
	memset(record->path + length, 0, size - length);
}
