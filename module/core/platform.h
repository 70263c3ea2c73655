/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEM_PLATFORM_H
#define POOLMEM_PLATFORM_H

/* What the core needs from the system around it: memory, files and descriptors. */

#include "types.h"

struct poolmem_backing;
struct poolmem_key;
struct poolmem_share;

/* The file under a pool. Constructors return an ERR_PTR() on failure. */
struct poolmem_backing *poolmem_backing_create(u64 range);
void poolmem_backing_destroy(struct poolmem_backing *backing);
void poolmem_backing_grow(struct poolmem_backing *backing, u64 extent);
u64 poolmem_backing_resident(const struct poolmem_backing *backing);
int __must_check poolmem_backing_commit(struct poolmem_backing *backing,
					struct poolmem_range range);
int __must_check poolmem_backing_zero(struct poolmem_backing *backing, struct poolmem_range range);

/* Returns false if it had to leave pages that the kernel is using for I/O. */
bool poolmem_backing_punch(struct poolmem_backing *backing, struct poolmem_range range);

/*
 * Is the kernel using any of @range for I/O? If so, @range becomes the first
 * such part. If not, it may widen to more that is known to be quiet.
 */
bool poolmem_backing_find_busy(struct poolmem_backing *backing, struct poolmem_range *range);

/* Fresh pages look busy until the CPU that made them has settled. The second only asks. */
void poolmem_backing_settle_this_cpu(void);
void poolmem_backing_settle_all_cpus(void);

/* The machine's, or the caller's cgroup's. Committing more would only wake the OOM killer. */
u64 poolmem_platform_usable_ram(void);

/* Has the caller passed its cgroup's memory.high in this call? It then sleeps when it allocates. */
bool poolmem_platform_is_throttled(void);

u64 poolmem_platform_features(void);
u64 poolmem_platform_default_budget(void);
u32 poolmem_platform_user(void);
bool poolmem_platform_is_admin(void);

/* A full barrier on every CPU, the other half of a thread's compiler barriers. */
void poolmem_platform_barrier(void);

/* The file that names a pool. */
struct poolmem_key *poolmem_key_get(int fd);
void poolmem_key_put(struct poolmem_key *key);
bool poolmem_key_equal(const struct poolmem_key *a, const struct poolmem_key *b);
bool poolmem_key_is_writable(const struct poolmem_key *key);
bool poolmem_key_is_visible(const struct poolmem_key *key);
void poolmem_key_describe(const struct poolmem_key *key, struct poolmem_pool_record *record);

/* Zeroed memory that user space can map. */
struct poolmem_share *poolmem_share_create(size_t length, void **memory);
void poolmem_share_put(struct poolmem_share *share);

/* Each returns a descriptor. On success, those of a client and an end own them. */
int __must_check poolmem_share_install(struct poolmem_share *share);
int __must_check poolmem_client_install(struct poolmem_client *client);
int __must_check poolmem_end_install(struct poolmem_end *end, bool nonblock);

/* A channel end, kept open for the length of a call. */
struct poolmem_end_ref {
	struct poolmem_end *end;
	bool nonblock;
	void *file;
};

int __must_check poolmem_end_get(int fd, struct poolmem_end_ref *ref);
void poolmem_end_put(const struct poolmem_end_ref *ref);

/* Show a pool to people, and stop doing so. */
void poolmem_pool_publish(struct poolmem_pool *pool);
void poolmem_pool_withdraw(struct poolmem_pool *pool);

extern struct workqueue_struct *poolmem_workqueue;

#endif
