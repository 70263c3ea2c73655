/* SPDX-License-Identifier: MIT */
/*
 * libpoolmem: shared buffers at malloc speed that a crash cannot leak.
 *
 * Errors are libc's: NULL or -1, and errno. Any thread may call any function.
 * Zero in a field of an options struct means the default; so does NULL for the
 * whole struct. Spare fields must be zero.
 */
#ifndef POOLMEM_H
#define POOLMEM_H

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The jump through the PLT would be a fifth of the time that these calls take. */
#if defined(__GNUC__) && !defined(__clang__)
#define POOLMEM_DIRECT __attribute__((noplt))
#else
#define POOLMEM_DIRECT
#endif

struct poolmem;

/* Pools */

#define POOLMEM_CLASSIC		(1U << 0)	/* Netty 4.1.34's size classes */
#define POOLMEM_NO_TRIM		(1U << 1)	/* never give RAM back */
#define POOLMEM_PREALLOCATE	(1U << 2)	/* get all RAM now, and never give it back */
#define POOLMEM_NO_CACHE	(1U << 16)	/* this handle uses no thread caches or lanes */
#define POOLMEM_NO_INHERIT	(1U << 17)	/* a fork's child gets nothing of this handle */

struct poolmem_options {
	/* These count only if the call creates the pool. */
	uint64_t budget;	/* default: half of the RAM that the caller may use */
	uint64_t range;		/* address space; default: a multiple of the budget */
	uint32_t flags;		/* POOLMEM_NO_CACHE and POOLMEM_NO_INHERIT always count */
	uint32_t arenas;	/* default: twice the CPUs */
	uint32_t mode;		/* of a new file, whatever the umask; default: 0600 */

	int32_t wait_ms;	/* for the pool to appear; negative: for ever */
	uint64_t limit;		/* of this client's account */
	uint64_t guarantee;	/* the share of the budget that others cannot take */
	const char *label;	/* shown in reports; up to 63 bytes */
	uint64_t spare[8];
};

/* path NULL: an anonymous pool. flags: O_RDWR or O_RDONLY, with O_CREAT and O_EXCL. */
struct poolmem *poolmem_open(const char *path, int flags, const struct poolmem_options *options);
void poolmem_close(struct poolmem *pool);
int poolmem_set_label(struct poolmem *pool, const char *label);

/* The client's descriptor, to poll after poolmem_watch(). It stays the library's. */
int poolmem_fd(const struct poolmem *pool);

struct poolmem_invite_options {
	uint64_t limit;		/* with neither, the guest shares the caller's account */
	uint64_t guarantee;
	uint64_t spare[6];
};

/* flags: O_RDWR or O_RDONLY. Returns a close-on-exec descriptor for poolmem_accept(). */
int poolmem_invite(struct poolmem *pool, int flags, const struct poolmem_invite_options *options);

/*
 * On success the handle owns the descriptor. Of the options, only label, POOLMEM_NO_CACHE and
 * POOLMEM_NO_INHERIT count.
 */
struct poolmem *poolmem_accept(int invitation, const struct poolmem_options *options);

/* Buffers */

#define POOLMEM_ZERO		(1U << 0)
#define POOLMEM_COMMIT		(1U << 1)	/* get the RAM now: ENOMEM here, no SIGBUS later */

struct poolmem_alloc_options {
	uint32_t flags;
	uint32_t alignment;	/* a power of two, up to 2 MiB */
	int32_t timeout_ms;	/* to wait for budget; negative: for ever */
	uint32_t spare[5];
};

/* Never blocks. Size 0 is EINVAL. */
POOLMEM_DIRECT void *poolmem_alloc(struct poolmem *pool, size_t size);
void *poolmem_alloc_with(struct poolmem *pool, size_t size,
			 const struct poolmem_alloc_options *options);

/* Allocates all of count buffers (up to 4096), or none. Returns 0. */
int poolmem_alloc_batch(struct poolmem *pool, size_t size, void **buffers, size_t count,
			const struct poolmem_alloc_options *options);

/* Drops one reference. NULL is fine. EINVAL if the client does not hold the buffer. */
POOLMEM_DIRECT int poolmem_free(struct poolmem *pool, void *buffer);

/* Stops at the first buffer that is not held. Returns how many it freed, or -1 if none. */
ssize_t poolmem_free_batch(struct poolmem *pool, void *const *buffers, size_t count);

/* Drops every reference and reservation. No other thread may be using the handle's buffers. */
int poolmem_free_all(struct poolmem *pool);

int poolmem_retain(struct poolmem *pool, void *buffer);
int poolmem_link(struct poolmem *pool, void *parent, void *child);

/* 0, with errno, unless the client holds the buffer or a parent links it. */
size_t poolmem_usable_size(struct poolmem *pool, const void *buffer);

/* For allocator hooks. realloc to size 0 frees the buffer and returns NULL. */
void *poolmem_calloc(struct poolmem *pool, size_t count, size_t size);
void *poolmem_realloc(struct poolmem *pool, void *buffer, size_t size);
void *poolmem_aligned_alloc(struct poolmem *pool, size_t alignment, size_t size);

/* Addresses */

#define POOLMEM_NO_OFFSET	UINT64_MAX

/* Outside the pool: POOLMEM_NO_OFFSET and NULL, with EINVAL. */
uint64_t poolmem_offset(const struct poolmem *pool, const void *address);
void *poolmem_address(const struct poolmem *pool, uint64_t offset);
int poolmem_contains(const struct poolmem *pool, const void *address);
void *poolmem_base(const struct poolmem *pool);
size_t poolmem_length(const struct poolmem *pool);
int poolmem_is_writable(const struct poolmem *pool);

/* Budgets */

int poolmem_reserve(struct poolmem *pool, uint64_t bytes, int timeout_ms);
int poolmem_unreserve(struct poolmem *pool, uint64_t bytes);

/* poolmem_fd() will poll as POLLOUT once a buffer of this size fits. Size 0 cancels. */
int poolmem_watch(struct poolmem *pool, size_t size);

int poolmem_trim(struct poolmem *pool);

/* Channels */

#define POOLMEM_DROP_OLDEST	(1U << 0)	/* a full channel drops its oldest message */
#define POOLMEM_PERSIST		(1U << 1)	/* wait out restarts: no end-of-file, no EPIPE */
#define POOLMEM_EXISTING	(1U << 16)	/* ENOENT rather than create the channel */
#define POOLMEM_NEEDS_RECEIVER	(1U << 17)	/* for a sender: ENXIO if no receiver is open */

/* If the channel exists, a depth or flag that is given must be its own, or the open is EEXIST. */
struct poolmem_channel_options {
	uint32_t depth;		/* default: 256 messages */
	uint32_t flags;
	uint64_t spare[7];
};

struct poolmem_message {
	void *buffer;
	size_t length;
	uint64_t tag;
};

#define POOLMEM_KEEP		(1 << 0)	/* send: the sender keeps its reference */
#define POOLMEM_DONTWAIT	(1 << 1)

/* flags: O_RDONLY or O_WRONLY, with O_NONBLOCK. Returns a close-on-exec descriptor. */
int poolmem_channel_open(struct poolmem *pool, const char *name, int flags,
			 const struct poolmem_channel_options *options);

/* An anonymous channel: ends[0] receives and ends[1] sends. flags: 0 or O_NONBLOCK. */
int poolmem_channel_pair(struct poolmem *pool, int ends[2], int flags,
			 const struct poolmem_channel_options *options);

/* Both return how many messages they moved; poolmem_recv() returns 0 at the end. */
ssize_t poolmem_send(struct poolmem *pool, int channel, const struct poolmem_message *m,
		     size_t count, int flags);
ssize_t poolmem_recv(struct poolmem *pool, int channel, struct poolmem_message *m, size_t count,
		     int flags);

/* Waits until nothing that was sent on this end is still queued. Negative timeout: for ever. */
int poolmem_channel_drain(struct poolmem *pool, int channel, int timeout_ms);

/* Statistics */

/* Pool-wide. struct poolmem_totals in <linux/poolmem.h> describes each field. */
struct poolmem_stats {
	uint64_t used_bytes, cached_bytes, resident_bytes;
	uint64_t budget_bytes, reserved_bytes, held_back_bytes, peak_bytes, metadata_bytes;
	uint64_t buffers, allocations, frees, failures, ioctls, recalls;
	uint64_t trims, trimmed_bytes, trim_ns;
	uint64_t reclaimed_buffers, reclaimed_bytes;
	uint64_t clients, caches, channels, links, chunks, waiters;
	uint64_t lanes, lane_messages;
	uint64_t spare[5];
};

int poolmem_get_stats(struct poolmem *pool, struct poolmem_stats *stats);

/* The records of <linux/poolmem.h> whose bits are set in types, in memory to free(). */
void *poolmem_report(struct poolmem *pool, uint32_t types, size_t *length);

/*
 * Writes the buffers still held to fd, by allocating call stack, and returns their number.
 * ENOTSUP unless POOLMEM_LEAKS was "sampled" or "all" in the environment when the pool was opened.
 */
ssize_t poolmem_report_leaks(struct poolmem *pool, int fd);

#ifdef __cplusplus
}
#endif

#endif /* POOLMEM_H */
