// SPDX-License-Identifier: GPL-2.0-only
/* module/os, in one process. Anonymous memory with huge pages stands for shmem. */

#include <fcntl.h>
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "platform_hooks.h"

struct poolmem_backing {
	void *mapping;
	char *memory;
	u64 length;
	u64 extent;
};

struct poolmem_key {
	struct stat status;
	bool is_writable;
};

struct poolmem_backing *poolmem_backing_create(u64 range)
{
	struct poolmem_backing *backing = kzalloc(sizeof(*backing), GFP_KERNEL);

	if (!backing)
		return ERR_PTR(-ENOMEM);

	backing->length = range + POOLMEM_MAX_ALIGNMENT;
	backing->mapping = mmap(NULL, backing->length, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (backing->mapping == MAP_FAILED) {
		kfree(backing);
		return ERR_PTR(-ENOMEM);
	}
	backing->memory = (char *)ALIGN((uintptr_t)backing->mapping,
					(uintptr_t)POOLMEM_MAX_ALIGNMENT);
	madvise(backing->mapping, backing->length, MADV_HUGEPAGE);
	return backing;
}

void poolmem_backing_destroy(struct poolmem_backing *backing)
{
	munmap(backing->mapping, backing->length);
	kfree(backing);
}

void *shim_backing_memory(struct poolmem_backing *backing)
{
	return backing->memory;
}

void poolmem_backing_grow(struct poolmem_backing *backing, u64 extent)
{
	WRITE_ONCE(backing->extent, extent);
}

u64 poolmem_backing_resident(const struct poolmem_backing *backing)
{
	unsigned char pages[POOLMEM_CHUNK_SIZE / PAGE_SIZE];
	u64 offset, count = 0;
	size_t i;

	for (offset = 0; offset < READ_ONCE(backing->extent); offset += POOLMEM_CHUNK_SIZE) {
		if (mincore(backing->memory + offset, POOLMEM_CHUNK_SIZE, pages))
			abort();
		for (i = 0; i < sizeof(pages); i++)
			count += pages[i] & 1;
	}
	return count * PAGE_SIZE;
}

static int advise(const struct poolmem_backing *backing, struct poolmem_range range, int advice)
{
	range.start &= -PAGE_SIZE;
	return madvise(backing->memory + range.start, range.end - range.start, advice);
}

int poolmem_backing_commit(struct poolmem_backing *backing, struct poolmem_range range)
{
	return advise(backing, range, MADV_POPULATE_WRITE) ? -ENOMEM : 0;
}

int poolmem_backing_zero(struct poolmem_backing *backing, struct poolmem_range range)
{
	memset(backing->memory + range.start, 0, range.end - range.start);
	return 0;
}

/* Unfinished I/O cannot be seen from user space; the guest tests cover it. */
bool poolmem_backing_find_io(struct poolmem_backing *backing, struct poolmem_range *range,
			     bool count_pins)
{
	return false;
}

bool poolmem_backing_punch(struct poolmem_backing *backing, struct poolmem_range range)
{
	/* Only whole pages: the rest of one may hold live slots. */
	range.start = PAGE_ALIGN(range.start);
	range.end &= -PAGE_SIZE;
	return range.start >= range.end || !advise(backing, range, MADV_DONTNEED);
}

void poolmem_lru_drain_local(void)
{
}

void poolmem_lru_drain_all(void)
{
}

u64 poolmem_system_features(void)
{
	return POOLMEM_FEATURE_HUGE_PAGES;
}

u64 poolmem_system_usable_ram(void)
{
	return (u64)sysconf(_SC_PHYS_PAGES) * PAGE_SIZE;
}

u64 poolmem_system_default_budget(void)
{
	return poolmem_system_usable_ram() / 2;
}

/* One process has one cgroup, whose limit it cannot see coming; the guest tests cover those. */
gfp_t poolmem_room_gfp(void)
{
	return GFP_KERNEL_ACCOUNT;
}

void *poolmem_room_alloc(size_t size, gfp_t more)
{
	return shim_alloc(size, more & __GFP_ZERO);
}

bool poolmem_room_make(size_t bytes)
{
	return true;
}

bool poolmem_payers_has_other(struct poolmem_backing *backing, struct poolmem_range range)
{
	return false;
}

int poolmem_payers_visit(struct poolmem_backing *backing, poolmem_payer_fn *visit, void *context)
{
	visit(0, poolmem_backing_resident(backing), context);
	return 0;
}

u64 poolmem_system_address_space(void)
{
	return U64_MAX;
}

u32 poolmem_system_user(void)
{
	return 0;
}

u32 poolmem_system_effective_user(void)
{
	return 0;
}

bool poolmem_system_is_admin(void)
{
	return true;
}

static void register_barrier(void)
{
	syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
}

void poolmem_barrier(struct pid *process)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, register_barrier);
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0))
		abort();
}

struct poolmem_key *poolmem_key_get(int fd)
{
	struct poolmem_key *key;
	struct stat status;

	if (fstat(fd, &status))
		return ERR_PTR(-EBADF);
	if (!S_ISREG(status.st_mode))
		return ERR_PTR(S_ISDIR(status.st_mode) ? -EISDIR : -ENODEV);
	key = kzalloc(sizeof(*key), GFP_KERNEL);
	if (!key)
		return ERR_PTR(-ENOMEM);

	key->status = status;
	key->is_writable = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR;
	return key;
}

void poolmem_key_put(struct poolmem_key *key)
{
	kfree(key);
}

bool poolmem_key_equal(const struct poolmem_key *a, const struct poolmem_key *b)
{
	return a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino;
}

bool poolmem_key_is_writable(const struct poolmem_key *key)
{
	return key->is_writable;
}

bool poolmem_key_is_visible(const struct poolmem_key *key)
{
	return true;
}

void poolmem_key_describe(const struct poolmem_key *key, struct poolmem_pool_record *record)
{
	strscpy(record->path, "(hosted)", sizeof(record->path));
}

struct poolmem_share *poolmem_share_create(size_t length, size_t head, void **memory)
{
	struct poolmem_share *share = kzalloc(sizeof(*share), GFP_KERNEL);

	*memory = share ? aligned_alloc(PAGE_SIZE, length) : NULL;
	if (!*memory) {
		kfree(share);
		return ERR_PTR(-ENOMEM);
	}
	*share = (struct poolmem_share){ memset(*memory, 0, length), length, 1 };
	return share;
}

void *poolmem_share_reach(struct poolmem_share *share, size_t offset)
{
	assert(offset < share->length);
	return (char *)share->memory + offset;
}

struct poolmem_share *poolmem_share_get(struct poolmem_share *share)
{
	atomic_inc(&share->references);
	return share;
}

void poolmem_share_put(struct poolmem_share *share)
{
	if (atomic64_add_return(-1, &share->references))
		return;
	free(share->memory);
	kfree(share);
}

/* A share will do, since nothing here can keep a thread from writing. */
struct poolmem_windows *poolmem_windows_create(size_t length)
{
	void *memory;
	struct poolmem_share *share = poolmem_share_create(length, length, &memory);

	return IS_ERR(share) ? NULL : (struct poolmem_windows *)share;
}

void *poolmem_windows_memory(const struct poolmem_windows *windows)
{
	return ((const struct poolmem_share *)windows)->memory;
}

struct poolmem_windows *poolmem_windows_get(struct poolmem_windows *windows)
{
	return (struct poolmem_windows *)poolmem_share_get((struct poolmem_share *)windows);
}

void poolmem_windows_put(struct poolmem_windows *windows)
{
	poolmem_share_put((struct poolmem_share *)windows);
}

int poolmem_window_install(struct poolmem_windows *windows, struct poolmem_range writable)
{
	return poolmem_share_install((struct poolmem_share *)windows);
}
