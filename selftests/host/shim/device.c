// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/poolmem in one process. The linker sends open, ioctl, mmap, munmap and poll here.
 *
 * Each descriptor is a real one, so that each ioctl makes one real system call
 * before the core runs. dup(), epoll and fork() know nothing of what is behind it.
 */

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ioctl/dispatch.h"
#include "platform_hooks.h"
#include "pool/teardown.h"

#define MAX_FILES	16384

struct file {
	struct poolmem_client *client;
	struct poolmem_file *object;
	struct poolmem_share *share;
	bool nonblock;
	int references;
};

/* munmap() of these only drops a reference. */
struct mapping {
	struct list_head node;
	void *address;
	struct poolmem_pool *pool;
	struct poolmem_share *share;
};

static struct file *files[MAX_FILES];
static struct list_head mappings = { &mappings, &mappings };
static DEFINE_MUTEX(mappings_lock);

static int to_errno(long result)
{
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}

/* Unlike the kernel, it trusts that nobody closes a descriptor just as another gets it. */
static struct file *get_file(int fd)
{
	/* Pairs with the release in install(). */
	struct file *file = fd >= 0 && fd < MAX_FILES ? smp_load_acquire(&files[fd]) : NULL;

	if (file)
		atomic_inc(&file->references);
	return file;
}

static void put_file(struct file *file)
{
	if (!file || atomic64_add_return(-1, &file->references))
		return;

	if (file->client)
		poolmem_teardown_close(file->client, true);
	if (file->object)
		file->object->ops->release(file->object);
	if (file->share)
		poolmem_share_put(file->share);
	kfree(file);
}

static int install(struct file contents)
{
	struct file *file = kzalloc(sizeof(*file), GFP_KERNEL);
	const int fd = file ? eventfd(0, EFD_CLOEXEC) : -1;

	if (fd < 0) {
		kfree(file);
		return file ? -EMFILE : -ENOMEM;
	}
	assert(fd < MAX_FILES);
	*file = contents;
	file->references = 1;
	/* Pairs with the acquire in get_file(). */
	smp_store_release(&files[fd], file);
	return fd;
}

static int install_client(struct poolmem_client *client)
{
	return install((struct file){ .client = client });
}

int poolmem_share_install(struct poolmem_share *share)
{
	const int fd = install((struct file){ .share = share });

	if (fd >= 0)
		atomic_inc(&share->references);
	return fd;
}

int poolmem_file_prepare(struct poolmem_file *object, const struct poolmem_file_ops *ops, int flags)
{
	object->ops = ops;
	object->fd = install((struct file){ .nonblock = flags & O_NONBLOCK });
	if (object->fd < 0)
		return object->fd;
	object->vfs_file = __atomic_load_n(&files[object->fd], __ATOMIC_ACQUIRE);
	return 0;
}

int poolmem_file_install(struct poolmem_file *object)
{
	object->vfs_file->object = object;
	return object->fd;
}

void poolmem_file_discard(struct poolmem_file *object)
{
	close(object->fd);
}

struct poolmem_file *poolmem_file_get(int fd, const struct poolmem_file_ops *ops)
{
	struct file *file = get_file(fd);

	if (file && file->object && file->object->ops == ops)
		return file->object;
	put_file(file);
	return NULL;
}

void poolmem_file_put(struct poolmem_file *object)
{
	put_file(object->vfs_file);
}

bool poolmem_file_is_nonblocking(const struct poolmem_file *object)
{
	return object->vfs_file->nonblock;
}

struct poolmem_client *shim_client_of(int fd)
{
	return files[fd] ? files[fd]->client : NULL;
}

int __wrap_open(const char *path, int flags, mode_t mode)
{
	struct poolmem_client *client;
	int fd;

	if (strcmp(path, POOLMEM_DEVICE))
		return __real_open(path, flags, mode);

	client = poolmem_client_create();
	fd = client ? install_client(client) : -ENOMEM;
	if (client && fd < 0)
		poolmem_client_destroy(client);
	return to_errno(fd);
}

int __wrap_ioctl(int fd, unsigned long number, void *argument)
{
	const int saved_errno = errno;
	long result = __real_ioctl(fd, number, argument);
	struct file *file = get_file(fd);

	if (!file)
		return result;

	errno = saved_errno;
	/* An invitation is simply its client's descriptor here. */
	if (!file->client || number == POOLMEM_IOC_ACCEPT)
		result = -ENOTTY;
	else
		result = poolmem_ioctl(file->client, number, argument, install_client);
	put_file(file);
	return to_errno(result);
}

static void *map(const struct file *file, off_t offset)
{
	struct poolmem_pool *pool = file->client ? poolmem_client_pool(file->client) : NULL;
	struct mapping *mapping = pool || file->share ? calloc(1, sizeof(*mapping)) : NULL;
	void *address;

	if (!mapping) {
		errno = ENOTCONN;
		return MAP_FAILED;
	}

	if (pool)
		kref_get(&pool->kref);
	else
		atomic_inc(&file->share->references);
	address = (pool ? shim_backing_memory(pool->backing) : file->share->memory) + offset;
	*mapping = (struct mapping){ .address = address, .pool = pool, .share = file->share };
	mutex_lock(&mappings_lock);
	list_add(&mapping->node, &mappings);
	mutex_unlock(&mappings_lock);
	return address;
}

/* The memory is where it is: a place that the caller had reserved is given up. */
void *__wrap_mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
	struct file *file = get_file(fd);
	void *mapped;

	if (!file)
		return __real_mmap(address, length, protection, flags, fd, offset);

	mapped = map(file, offset);
	if (mapped != MAP_FAILED && (flags & MAP_FIXED))
		__real_munmap(address, length);
	put_file(file);
	return mapped;
}

int __wrap_munmap(void *address, size_t length)
{
	struct mapping *mapping, *found = NULL;

	mutex_lock(&mappings_lock);
	list_for_each_entry(mapping, &mappings, node)
		if (mapping->address == address)
			found = mapping;
	if (found)
		list_del(&found->node);
	mutex_unlock(&mappings_lock);
	if (!found)
		return __real_munmap(address, length);

	if (found->pool)
		poolmem_pool_put(found->pool);
	else
		poolmem_share_put(found->share);
	free(found);
	return 0;
}

static int poll_once(struct pollfd *fds, nfds_t count)
{
	int ready = 0;

	for (nfds_t i = 0; i < count; i++) {
		struct file *file = get_file(fds[i].fd);
		const __poll_t events = file && file->object ? file->object->ops->poll(file->object) : 0;

		fds[i].revents = events & (fds[i].events | POLLHUP | POLLERR);
		ready += !!fds[i].revents;
		put_file(file);
	}
	return ready;
}

/* For channel ends alone. It has no way to sleep on several queues, so it looks again soon. */
int __wrap_poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
	const u64 deadline = timeout_ms < 0 ? U64_MAX : ktime_get_ns() + (u64)timeout_ms * NSEC_PER_MSEC;
	int ready;

	__real_poll(NULL, 0, 0);
	while (!(ready = poll_once(fds, count)) && ktime_get_ns() < deadline)
		usleep(1);
	return ready;
}

/* ThreadSanitizer's. It takes a number that is used again for a race, unless it sees the close. */
int __interceptor_close(int fd) __attribute__((weak));

/* Programs close channel ends themselves, so this one replaces libc's for them too. */
__attribute__((visibility("default"))) int close(int fd)
{
	int (*next_close)(int fd) = __interceptor_close;
	struct file *file = NULL;

	if (!next_close)
		next_close = dlsym(RTLD_NEXT, "close");
	if (fd >= 0 && fd < MAX_FILES)
		file = __atomic_exchange_n(&files[fd], NULL, __ATOMIC_ACQ_REL);
	if (file && file->object && file->object->ops->flush)
		file->object->ops->flush(file->object);
	put_file(file);
	return next_close(fd);
}
