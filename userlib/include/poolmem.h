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

/* The start of the buffer that contains @address, if the handle holds it or a parent links it. */
void *poolmem_buffer_of(struct poolmem *pool, const void *address);

/* 1 if the handle has the only reference to @buffer, else 0; -1 if it has none. */
int poolmem_is_sole(struct poolmem *pool, const void *buffer);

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
#define POOLMEM_BROADCAST	(1U << 2)	/* each receiving end gets every message */
#define POOLMEM_EXISTING	(1U << 16)	/* ENOENT rather than create the channel */
#define POOLMEM_NEEDS_RECEIVER	(1U << 17)	/* for a sender: ENXIO if no receiver is open */

/*
 * If the channel exists, an option that is given must be its own, or the open is EEXIST.
 * But each subscriber has its own depth, max_bytes and POOLMEM_DROP_OLDEST.
 */
struct poolmem_channel_options {
	uint32_t depth;		/* default: 256 messages */
	uint32_t flags;
	uint64_t max_bytes;	/* that one receiver has queued and still holds, links included */
	uint64_t history;	/* broadcast: the last messages to keep for late subscribers */
	const char *type;	/* an opener that names another gets EPROTOTYPE */
	uint64_t spare[4];
};

struct poolmem_message {
	void *buffer;		/* or NULL, with a length of 0 */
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

/* As poolmem_send() and poolmem_recv(). A timeout of 0 gives EAGAIN, and a negative one is none. */
ssize_t poolmem_send_timed(struct poolmem *pool, int channel, const struct poolmem_message *m,
			   size_t count, int flags, int timeout_ms);
ssize_t poolmem_recv_timed(struct poolmem *pool, int channel, struct poolmem_message *m,
			   size_t count, int timeout_ms);

/* A subscriber gets its own figures. A publisher gets the longest queue, and all drops. */
struct poolmem_channel_status {
	uint64_t senders, receivers, queued, dropped;
	uint64_t spare[4];
};

int poolmem_channel_status(struct poolmem *pool, int channel,
			   struct poolmem_channel_status *status);

/* Waits until that many receivers are open. After EAGAIN, POLLPRI on @channel says when. */
int poolmem_channel_await(struct poolmem *pool, int channel, unsigned int receivers,
			  int timeout_ms);

/* Request and reply. A service or a caller is for one thread at a time; many may share a name. */

struct poolmem_service;
struct poolmem_caller;

struct poolmem_service_request {
	struct poolmem_message message;
	uint64_t caller;	/* for poolmem_service_reply() */
};

/* @type is as for a channel, or NULL. Close these before their pool. */
struct poolmem_service *poolmem_service_open(struct poolmem *pool, const char *name,
					     const char *type);
void poolmem_service_close(struct poolmem_service *service);
int poolmem_service_next(struct poolmem_service *service, struct poolmem_service_request *request,
			 int timeout_ms);

/* flags: 0 or POOLMEM_KEEP. If the caller has gone, it succeeds and frees the reply. */
int poolmem_service_reply(struct poolmem_service *service, uint64_t caller,
			  const struct poolmem_message *reply, int flags);

/* For an event loop: readable when poolmem_service_next() may have something to do. */
int poolmem_service_fd(struct poolmem_service *service);

struct poolmem_caller *poolmem_caller_open(struct poolmem *pool, const char *name,
					   const char *type);
void poolmem_caller_close(struct poolmem_caller *caller);

/*
 * flags: 0 or POOLMEM_KEEP. ECONNRESET: the server has gone. After that, ETIMEDOUT or EINTR,
 * the request has been sent; after any other error it has not.
 */
int poolmem_call(struct poolmem_caller *caller, const struct poolmem_message *request,
		 struct poolmem_message *reply, int flags, int timeout_ms);

/* The same in steps. The first returns a descriptor to poll, valid until the call is over. */
int poolmem_call_start(struct poolmem_caller *caller, const struct poolmem_message *request,
		       int flags);
int poolmem_call_finish(struct poolmem_caller *caller, struct poolmem_message *reply,
			int timeout_ms);
void poolmem_call_cancel(struct poolmem_caller *caller);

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
