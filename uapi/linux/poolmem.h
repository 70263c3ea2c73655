/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The ABI of /dev/poolmem.
 *
 * Each open file (O_RDWR) is a client. A client attaches to one pool, allocates
 * buffers, which are known by their offsets, and reaches them with
 * mmap(MAP_SHARED) at those offsets. Closing the file drops all that it holds.
 *
 * Every argument begins with its own size, so that it can grow. Fields past
 * that size read as 0, and are not written. A command returns 0 unless it
 * says otherwise, and one that fails changes nothing.
 * Errors common to all commands:
 *
 * ENOTTY	Unknown command.
 * EINVAL	@size is below that of the command's first release, or a flag,
 *		reserved field or cache id is bad.
 * E2BIG	@size is larger than the kernel knows and the rest is not zero,
 *		or it is above 4096.
 * EFAULT	A bad address.
 * ENOTCONN	The command needs a pool, and the client has none yet.
 * EACCES	The command needs write access, and the client is read-only.
 * ENOMEM	The kernel is out of memory.
 * ENOSPC	A table is full: pools, clients, caches, channels, links,
 *		references or the depth of accounts.
 * EINTR	A signal ended a wait.
 * EALREADY	The descriptor is an invitation that has been accepted.
 *
 * mmap() fails with ENOTCONN before the client has a pool, EINVAL for a private
 * mapping or one that leaves the pool's range, and EACCES for PROT_WRITE by a
 * read-only client.
 */
#ifndef _UAPI_LINUX_POOLMEM_H
#define _UAPI_LINUX_POOLMEM_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define POOLMEM_DEVICE		"/dev/poolmem"

#define POOLMEM_PAGE_SIZE	8192		/* the allocator's page, not the kernel's */
#define POOLMEM_CHUNK_SIZE	(16 << 20)
#define POOLMEM_MIN_ALIGNMENT	16
#define POOLMEM_MAX_ALIGNMENT	(2 << 20)
#define POOLMEM_MAX_BUDGET	(1ULL << 40)
#define POOLMEM_MAX_RANGE	(1ULL << 42)
#define POOLMEM_MAX_ARENAS	256
#define POOLMEM_MAX_CLASS	159		/* classes count from 1 */
#define POOLMEM_MAX_BATCH	4096
#define POOLMEM_MAX_DEPTH	65536		/* of a channel */
#define POOLMEM_DEFAULT_DEPTH	256
#define POOLMEM_MAX_NESTING	8		/* of accounts */
#define POOLMEM_LABEL_SIZE	64		/* sizes of text count the final NUL */
#define POOLMEM_NAME_SIZE	64
#define POOLMEM_COMMAND_SIZE	16

#define POOLMEM_IOC_TYPE	0xB9
#define POOLMEM_IOC(number)	_IO(POOLMEM_IOC_TYPE, number)

/* The argument of commands that take nothing. @flags must be 0. */
struct poolmem_ioc_plain {
	__u32 size;
	__u32 flags;
};

/* Clients and pools */

#define POOLMEM_FEATURE_HUGE_PAGES	(1U << 0)	/* pools can use huge pages */

#define POOLMEM_POOL_CLASSIC		(1U << 0)	/* Netty 4.1.34's size classes */
#define POOLMEM_POOL_NO_TRIM		(1U << 1)	/* never give RAM back */
#define POOLMEM_POOL_PREALLOCATE	(1U << 2)	/* commit the range; implies NO_TRIM */

#define POOLMEM_CLIENT_READ_ONLY	(1U << 0)
#define POOLMEM_CLIENT_CLOSED		(1U << 1)	/* what it holds waits for its I/O */

/**
 * struct poolmem_ioc_info - POOLMEM_IOC_INFO: describe the module, pool and client
 * @size: sizeof(struct poolmem_ioc_info)
 * @flags: 0
 * @class_sizes: 0, or the address of __u32[POOLMEM_MAX_CLASS + 1], which gets
 *	each class's size, ascending from index 1; the rest is 0
 * @features: out: POOLMEM_FEATURE_*
 * @commands: out: bit N is set if POOLMEM_IOC(N) exists
 * @pool: out: the pool's id; 0, as is all below, for an unattached client
 * @client: out: the client's id within the pool
 * @range: out: the length of the pool's offset range, which can be mapped whole
 * @pool_flags: out: POOLMEM_POOL_*
 * @client_flags: out: POOLMEM_CLIENT_*
 * @cache_length: out: the length of a cache's area
 */
struct poolmem_ioc_info {
	__u32 size;
	__u32 flags;
	__aligned_u64 class_sizes;
	__aligned_u64 features;
	__aligned_u64 commands;
	__aligned_u64 pool;
	__aligned_u64 client;
	__aligned_u64 range;
	__u32 pool_flags;
	__u32 client_flags;
	__aligned_u64 cache_length;
};

#define POOLMEM_IOC_INFO		POOLMEM_IOC(0)

#define POOLMEM_ATTACH_NAMED		(1U << 0)	/* @key is given */
#define POOLMEM_ATTACH_CREATE		(1U << 1)	/* implied without NAMED */
#define POOLMEM_ATTACH_EXCLUSIVE	(1U << 2)	/* needs CREATE */

/**
 * struct poolmem_ioc_attach - POOLMEM_IOC_ATTACH: join or create a pool
 * @size: sizeof(struct poolmem_ioc_attach)
 * @flags: POOLMEM_ATTACH_*
 * @key: a descriptor of the regular file that names the pool. If it is
 *	O_RDONLY, so is the client. The kernel does not keep it.
 * @pool_flags: POOLMEM_POOL_*
 * @arenas: the number of arenas; 0: twice the CPUs (one if preallocated)
 * @reserved: 0
 * @budget: in class-rounded bytes; 0: half of the RAM that the caller may use,
 *	or a quarter of the address space that RLIMIT_AS leaves it, if that is less
 * @range: the offset range, at least @budget; 0: derived from @budget and RLIMIT_AS
 * @limit: the limit of the client's new account; 0: none
 * @guarantee: the share of the budget that is kept for that account
 *
 * @pool_flags, @arenas, @budget and @range count only if the pool is created.
 *
 * EISCONN	The client has a pool already.
 * EBADF	@key is not open.
 * EISDIR	@key is a directory.
 * ENODEV	@key is no regular file.
 * ENOENT	The file names no pool, and CREATE is not set.
 * EEXIST	The file names a pool, and EXCLUSIVE is set.
 * EACCES	@key is not readable, or would create the pool and is not writable.
 * EINVAL	A value is past its maximum, or @guarantee is above @limit.
 * ENOMEM	The guarantee or the preallocation cannot be met.
 */
struct poolmem_ioc_attach {
	__u32 size;
	__u32 flags;
	__s32 key;
	__u32 pool_flags;
	__u32 arenas;
	__u32 reserved;
	__aligned_u64 budget;
	__aligned_u64 range;
	__aligned_u64 limit;
	__aligned_u64 guarantee;
};

#define POOLMEM_IOC_ATTACH		POOLMEM_IOC(1)

#define POOLMEM_IDENTIFY_LABEL		(1U << 0)	/* set the label too */

/**
 * struct poolmem_ioc_identify - POOLMEM_IOC_IDENTIFY: show as the calling process in reports
 * @size: sizeof(struct poolmem_ioc_identify)
 * @flags: POOLMEM_IDENTIFY_*
 * @label: any text
 *
 * ENAMETOOLONG	@label has no NUL.
 */
struct poolmem_ioc_identify {
	__u32 size;
	__u32 flags;
	char label[POOLMEM_LABEL_SIZE];
};

#define POOLMEM_IOC_IDENTIFY		POOLMEM_IOC(2)

/**
 * struct poolmem_ioc_invite - POOLMEM_IOC_INVITE: make another client of this pool
 * @size: sizeof(struct poolmem_ioc_invite)
 * @flags: POOLMEM_CLIENT_READ_ONLY or 0; a reader's invitations are all read-only
 * @limit: see below
 * @guarantee: see below
 *
 * Returns an invitation (O_CLOEXEC) to a client that holds nothing. It shares
 * the caller's account, or, given a limit or a guarantee, gets one inside it.
 * Until ACCEPT, the invitation and its copies are descriptors of that client.
 *
 * EINVAL	@guarantee is above @limit.
 * EACCES	A read-only client asked for a guarantee.
 * ENOMEM	The guarantee cannot be met.
 * EMFILE	No descriptor is free.
 */
struct poolmem_ioc_invite {
	__u32 size;
	__u32 flags;
	__aligned_u64 limit;
	__aligned_u64 guarantee;
};

#define POOLMEM_IOC_INVITE		POOLMEM_IOC(3)

/*
 * POOLMEM_IOC_ACCEPT (struct poolmem_ioc_plain), on an invitation: move its client
 * to a new descriptor (O_CLOEXEC), and return that. Every copy of the invitation
 * then keeps nothing alive: it polls as POLLHUP, and ioctl() and mmap() on it fail
 * with EALREADY.
 *
 * EALREADY	The client has been accepted, or is a fork of one that has.
 * EISCONN	The client did not come from an invitation.
 * EMFILE	No descriptor is free.
 */
#define POOLMEM_IOC_ACCEPT		POOLMEM_IOC(32)

/*
 * POOLMEM_IOC_FORK (struct poolmem_ioc_plain): take back the caller's caches,
 * and return the descriptor (O_CLOEXEC) of a client with the same rights,
 * account, label and references. It gets no buffer that a thread is still popping.
 *
 * EAGAIN	A thread is busy in its cache, and has not named the stack; try again.
 * EMFILE	No descriptor is free.
 */
#define POOLMEM_IOC_FORK		POOLMEM_IOC(4)

/* Buffers */

#define POOLMEM_ALLOC_ZERO		(1U << 0)
#define POOLMEM_ALLOC_COMMIT		(1U << 1)	/* get the RAM now, or ENOMEM */
#define POOLMEM_ALLOC_REFILL		(1U << 2)	/* stock @cache with this class too */

/**
 * struct poolmem_ioc_alloc - POOLMEM_IOC_ALLOC: allocate one buffer or a batch
 * @size: sizeof(struct poolmem_ioc_alloc)
 * @flags: POOLMEM_ALLOC_*; REFILL goes with no other flag, batch or alignment
 * @bytes: the size of each buffer
 * @alignment: 0, or a power of two up to POOLMEM_MAX_ALIGNMENT
 * @timeout_ms: how long to wait for room; 0: not at all; negative: for ever.
 *	A signal leaves the rest of the time here.
 * @cache: the calling thread's cache, or 0
 * @count: 0 for one buffer, or the length of a batch, up to POOLMEM_MAX_BATCH
 * @offsets: for a batch, the address of __u64[@count]; else 0
 * @offset: out: the (first) buffer
 * @usable: out: the size of each buffer, rounded to its class
 * @extent: out: no buffer so far lies beyond this offset
 *
 * A batch is allocated whole or not at all. An unattached client first gets a
 * private pool with the default settings, and keeps it even if memory or an
 * address then fails it. Waiters are served in order, and later requests on
 * the same limit do not pass them.
 *
 * EINVAL	@bytes is 0, or @alignment or @count is bad.
 * ENOMEM	The budget, an account's limit, the range or RAM is exhausted. A
 *		request that is larger than a limit does not wait.
 * ETIMEDOUT	@timeout_ms has passed.
 */
struct poolmem_ioc_alloc {
	__u32 size;
	__u32 flags;
	__aligned_u64 bytes;
	__u32 alignment;
	__s32 timeout_ms;
	__u32 cache;
	__u32 count;
	__aligned_u64 offsets;
	__aligned_u64 offset;
	__aligned_u64 usable;
	__aligned_u64 extent;
};

#define POOLMEM_IOC_ALLOC		POOLMEM_IOC(5)

#define POOLMEM_FREE_TO_CACHE		(1U << 0)	/* @cache may keep the buffer */

/**
 * struct poolmem_ioc_free - POOLMEM_IOC_FREE: drop one reference or a batch
 * @size: sizeof(struct poolmem_ioc_free)
 * @flags: POOLMEM_FREE_*; TO_CACHE goes with no batch
 * @offset: the buffer; for a batch, the address of __u64[@count]
 * @cache: the calling thread's cache, or 0
 * @count: 0 for one buffer, or the length of a batch, up to POOLMEM_MAX_BATCH
 *
 * A batch stops at the first offset that is not held, and returns how many it
 * dropped. It fails only if that is none.
 *
 * EINVAL	The client holds no buffer that starts at that offset.
 */
struct poolmem_ioc_free {
	__u32 size;
	__u32 flags;
	__aligned_u64 offset;
	__u32 cache;
	__u32 count;
};

#define POOLMEM_IOC_FREE		POOLMEM_IOC(6)

/*
 * POOLMEM_IOC_FREE_ALL (struct poolmem_ioc_plain): drop all of the client's
 * references, cached buffers and reserved bytes. No ALLOC may be running on the
 * client: it would lose its buffers too, and might go on clearing them.
 *
 * EAGAIN	As for POOLMEM_IOC_FORK.
 */
#define POOLMEM_IOC_FREE_ALL		POOLMEM_IOC(7)

#define POOLMEM_BUFFER_LINKED		(1U << 0)	/* accept it only if a parent links it */

/**
 * struct poolmem_ioc_buffer - POOLMEM_IOC_RETAIN and POOLMEM_IOC_QUERY
 * @size: sizeof(struct poolmem_ioc_buffer)
 * @flags: POOLMEM_BUFFER_*
 * @offset: a buffer that the client holds or that some parent links
 * @usable: out, from QUERY: the buffer's size
 *
 * RETAIN adds a reference for the client. QUERY changes nothing.
 *
 * EINVAL	No such buffer starts at @offset.
 */
struct poolmem_ioc_buffer {
	__u32 size;
	__u32 flags;
	__aligned_u64 offset;
	__aligned_u64 usable;
};

#define POOLMEM_IOC_RETAIN		POOLMEM_IOC(8)
#define POOLMEM_IOC_QUERY		POOLMEM_IOC(9)

/*
 * These take a struct poolmem_ioc_buffer too, with no flags.
 *
 * LOCATE finds the buffer that contains @offset, whoever holds it, and gives its start
 * and size. IS_SOLE returns 1 if the client has the buffer's only reference, else 0.
 *
 * EINVAL	LOCATE: no buffer is there. IS_SOLE: the client does not hold it.
 */
#define POOLMEM_IOC_LOCATE		POOLMEM_IOC(37)
#define POOLMEM_IOC_IS_SOLE		POOLMEM_IOC(38)

/**
 * struct poolmem_ioc_resize - POOLMEM_IOC_RESIZE: grow or shrink a buffer where it is
 * @size: sizeof(struct poolmem_ioc_resize)
 * @flags: 0
 * @offset: a buffer that the client holds
 * @bytes: the size wanted
 * @usable: out: the new size: @bytes, rounded up to a class of whole pages
 *
 * It never waits for room.
 *
 * EINVAL	@bytes is 0, or the client holds no buffer that starts at @offset.
 * EBUSY	The buffer has another reference or a link, or another account pays for it.
 * ERANGE	The buffer shares its pages with others, or those after it are not free.
 * ENOMEM	The budget or an account's limit is exhausted.
 */
struct poolmem_ioc_resize {
	__u32 size;
	__u32 flags;
	__aligned_u64 offset;
	__aligned_u64 bytes;
	__aligned_u64 usable;
};

#define POOLMEM_IOC_RESIZE		POOLMEM_IOC(26)

/**
 * struct poolmem_ioc_link - POOLMEM_IOC_LINK: make @parent hold @child until it is freed
 * @size: sizeof(struct poolmem_ioc_link)
 * @flags: 0
 * @parent: a buffer that the client holds, and that nothing links yet
 * @child: another buffer that the client holds, and goes on holding
 *
 * EINVAL	The client does not hold both.
 * ELOOP	They are the same, or something links @parent: that could be a cycle.
 */
struct poolmem_ioc_link {
	__u32 size;
	__u32 flags;
	__aligned_u64 parent;
	__aligned_u64 child;
};

#define POOLMEM_IOC_LINK		POOLMEM_IOC(10)

/**
 * struct poolmem_ioc_held - POOLMEM_IOC_HELD: list the buffers that the client holds
 * @size: sizeof(struct poolmem_ioc_held)
 * @flags: 0
 * @offsets: the address of __u64[@capacity]
 * @capacity: its length
 * @count: out: the number of buffers, cached ones too. If it is above
 *	@capacity, nothing was written.
 */
struct poolmem_ioc_held {
	__u32 size;
	__u32 flags;
	__aligned_u64 offsets;
	__u32 capacity;
	__u32 count;
};

#define POOLMEM_IOC_HELD		POOLMEM_IOC(11)

/* Budgets */

/**
 * struct poolmem_ioc_bytes - POOLMEM_IOC_RESERVE, POOLMEM_IOC_UNRESERVE and POOLMEM_IOC_WATCH
 * @size: sizeof(struct poolmem_ioc_bytes)
 * @flags: 0
 * @bytes: how many
 * @timeout_ms: for RESERVE, as in struct poolmem_ioc_alloc; else 0
 * @reserved: 0
 *
 * RESERVE charges @bytes to the client's account without a buffer, until
 * UNRESERVE, FREE_ALL or close. After WATCH, poll() on the client gives POLLOUT
 * only from the moment when a buffer of @bytes fits the budget; WATCH with 0
 * bytes cancels that. It knows nothing of a range that is full.
 *
 * ENOMEM	RESERVE: the bytes are not there. WATCH: they are above a limit.
 * ETIMEDOUT	RESERVE: @timeout_ms has passed.
 * ERANGE	UNRESERVE: the client has reserved less.
 */
struct poolmem_ioc_bytes {
	__u32 size;
	__u32 flags;
	__aligned_u64 bytes;
	__s32 timeout_ms;
	__u32 reserved;
};

#define POOLMEM_IOC_RESERVE		POOLMEM_IOC(12)
#define POOLMEM_IOC_UNRESERVE		POOLMEM_IOC(13)
#define POOLMEM_IOC_WATCH		POOLMEM_IOC(14)

/* Channels */

#define POOLMEM_CHANNEL_DROP_OLDEST	(1U << 0)	/* a full channel drops, not blocks */
#define POOLMEM_CHANNEL_PERSIST		(1U << 1)	/* no end-of-file and no EPIPE */
#define POOLMEM_CHANNEL_BROADCAST	(1U << 2)	/* each receiving end gets every message */
#define POOLMEM_CHANNEL_SERVICE		(1U << 3)	/* for CONNECT and ANSWER; no other flag */
#define POOLMEM_CHANNEL_HAS_LANE	(1U << 31)	/* only in reports */

#define POOLMEM_END_SEND		(1U << 0)	/* else the end receives */
#define POOLMEM_END_NONBLOCK		(1U << 1)	/* O_NONBLOCK */
#define POOLMEM_END_OF_PEER		(1U << 2)	/* @peer is given, and no name */
#define POOLMEM_END_EXISTING		(1U << 3)	/* do not create the channel */
#define POOLMEM_END_NEEDS_RECEIVER	(1U << 4)	/* with SEND: one must be open */

/**
 * struct poolmem_ioc_channel - POOLMEM_IOC_CHANNEL: open one end of a channel
 * @size: sizeof(struct poolmem_ioc_channel)
 * @flags: POOLMEM_END_*
 * @channel_flags: POOLMEM_CHANNEL_*
 * @depth: in messages, up to POOLMEM_MAX_DEPTH; 0: POOLMEM_DEFAULT_DEPTH
 * @peer: an end of a channel whose other end has never been opened
 * @reserved: 0
 * @name: the channel's name in this pool; empty for a new anonymous channel
 * @history: with BROADCAST: the last messages to keep for later subscribers, up to
 *	POOLMEM_MAX_DEPTH
 * @spare: 0
 * @max_bytes: bounds what is queued for one receiving end and what its clients still
 *	hold from it, with all that the buffers link. 0: no bound, except that a
 *	subscriber with DROP_OLDEST gets a quarter of the budget.
 * @type: any text; empty to accept any
 *
 * Returns the end's descriptor (O_CLOEXEC), and never blocks. An end polls like
 * a pipe's. The channel lives while an end is open. If the last was a sender's,
 * a named channel also keeps its messages for the first receiver, or with PERSIST
 * for the next, as long as the pool lives.
 *
 * Each receiving end of a broadcast channel is a subscriber, with a queue of its own.
 * It chooses @depth, @max_bytes and DROP_OLDEST for itself, and a sender's are not
 * used. The first opener to give @history or @type sets it.
 *
 * EEXIST	The channel has another @depth, @history or @max_bytes, or lacks one of
 *		@channel_flags, or is a service and they do not say so.
 * EPROTOTYPE	The channel has another @type.
 * ENOENT	EXISTING: no channel has that name.
 * ENXIO	NEEDS_RECEIVER: the channel has no receiving end.
 * ENAMETOOLONG	@name or @type has no NUL.
 * EBADF	@peer is no channel end.
 * EXDEV	@peer belongs to another pool.
 * EISCONN	That end of @peer's channel has been opened before.
 * EMFILE	No descriptor is free.
 */
struct poolmem_ioc_channel {
	__u32 size;
	__u32 flags;
	__u32 channel_flags;
	__u32 depth;
	__s32 peer;
	__u32 reserved;
	char name[POOLMEM_NAME_SIZE];
	__u32 history;
	__u32 spare;
	__aligned_u64 max_bytes;
	char type[POOLMEM_NAME_SIZE];
};

#define POOLMEM_IOC_CHANNEL		POOLMEM_IOC(15)

#define POOLMEM_NO_BUFFER		(~(__u64)0 << 4)

/**
 * struct poolmem_ioc_message - one reference in a channel
 * @offset: the buffer, or POOLMEM_NO_BUFFER, whose size is 0
 * @length: how much of it is filled; at most its size
 * @tag: any value
 */
struct poolmem_ioc_message {
	__aligned_u64 offset;
	__aligned_u64 length;
	__aligned_u64 tag;
};

#define POOLMEM_TRANSFER_KEEP		(1U << 0)	/* SEND: add a reference, do not move it */
#define POOLMEM_TRANSFER_DONTWAIT	(1U << 1)

/**
 * struct poolmem_ioc_transfer - POOLMEM_IOC_SEND and POOLMEM_IOC_RECV
 * @size: sizeof(struct poolmem_ioc_transfer)
 * @flags: POOLMEM_TRANSFER_*
 * @messages: the address of struct poolmem_ioc_message[@count]
 * @count: 1 to POOLMEM_MAX_BATCH
 * @channel: the descriptor of an end
 * @cache: the calling thread's cache, or 0
 * @reserved: 0
 * @thread: 0, or a number that tells the calling thread from the client's others,
 *	if it could move such messages through a lane
 * @lane: RECV: the lane that the caller has joined on this end; else 0
 * @offer: out: set to 1 if the caller may now join a lane; else it is not written
 * @timeout_ms: if positive, the longest that the call may wait
 *
 * Both return how many messages they moved, and fail only if that is none. A
 * blocking SEND waits until all are sent, a blocking RECV for the first. RECV
 * returns 0 at end-of-file. What is not moved stays where it was.
 *
 * EBADF	@channel is no channel end, or it is the wrong end.
 * EXDEV	It belongs to another pool.
 * EAGAIN	The call would block.
 * EINVAL	SEND: the client does not hold the buffer.
 * ETIMEDOUT	@timeout_ms has passed.
 * EMSGSIZE	SEND: the length is past the buffer's size, or the message alone is past
 *		the max_bytes of a queue that does not drop.
 * EPIPE	SEND: the last receiver has left. No signal is raised.
 * EINPROGRESS	RECV: the queue is empty, and @lane now carries the messages.
 */
struct poolmem_ioc_transfer {
	__u32 size;
	__u32 flags;
	__aligned_u64 messages;
	__u32 count;
	__s32 channel;
	__u32 cache;
	__u32 reserved;
	__u32 thread;
	__u32 lane;
	__u32 offer;
	__s32 timeout_ms;
};

#define POOLMEM_IOC_SEND		POOLMEM_IOC(16)
#define POOLMEM_IOC_RECV		POOLMEM_IOC(17)

/**
 * struct poolmem_ioc_drain - POOLMEM_IOC_DRAIN: wait until what was sent has been taken
 * @size: sizeof(struct poolmem_ioc_drain)
 * @flags: 0
 * @channel: the descriptor of a sending end
 * @timeout_ms: as in struct poolmem_ioc_alloc
 *
 * Succeeds once no message that was sent on this end before the call is queued.
 *
 * EBADF, EXDEV	As for SEND.
 * EPIPE	The last receiver has left, and some are still queued.
 * EAGAIN	@timeout_ms is 0, and some are still queued.
 * ETIMEDOUT	@timeout_ms has passed.
 */
struct poolmem_ioc_drain {
	__u32 size;
	__u32 flags;
	__s32 channel;
	__s32 timeout_ms;
};

#define POOLMEM_IOC_DRAIN		POOLMEM_IOC(25)

/**
 * struct poolmem_ioc_status - POOLMEM_IOC_STATUS: describe the channel of an end
 * @size: sizeof(struct poolmem_ioc_status)
 * @flags: 0
 * @channel: the descriptor of an end
 * @senders: out: open sending ends
 * @receivers: out: open receiving ends
 * @queued: out: messages
 * @dropped: out: messages
 *
 * A subscriber gets its own @queued and @dropped. A publisher gets the longest
 * queue, and the drops of all subscribers, past ones included.
 *
 * EBADF, EXDEV	As for SEND.
 */
struct poolmem_ioc_status {
	__u32 size;
	__u32 flags;
	__s32 channel;
	__u32 senders;
	__u32 receivers;
	__u32 queued;
	__aligned_u64 dropped;
};

#define POOLMEM_IOC_STATUS		POOLMEM_IOC(33)

/**
 * struct poolmem_ioc_await - POOLMEM_IOC_AWAIT: wait for receivers
 * @size: sizeof(struct poolmem_ioc_await)
 * @flags: 0
 * @channel: the descriptor of a sending end
 * @timeout_ms: as in struct poolmem_ioc_alloc
 * @receivers: how many receiving ends must be open
 * @reserved: 0
 *
 * EBADF, EXDEV	As for SEND.
 * EAGAIN	@timeout_ms is 0, and there are fewer. Until the next AWAIT, the end polls
 *		with POLLPRI whenever there are enough.
 * ETIMEDOUT	@timeout_ms has passed.
 */
struct poolmem_ioc_await {
	__u32 size;
	__u32 flags;
	__s32 channel;
	__s32 timeout_ms;
	__u32 receivers;
	__u32 reserved;
};

#define POOLMEM_IOC_AWAIT		POOLMEM_IOC(34)

#define POOLMEM_CONNECTION_DEPTH	64

/**
 * struct poolmem_ioc_connection - POOLMEM_IOC_CONNECT and POOLMEM_IOC_ANSWER
 * @size: sizeof(struct poolmem_ioc_connection)
 * @flags: 0
 * @service: an end of a service: a sending one for CONNECT, a receiving one for ANSWER
 * @requests: out: an end (O_CLOEXEC) of the channel from the caller to the server
 * @replies: out: likewise, of the channel back
 * @reserved: 0
 *
 * CONNECT makes two anonymous channels. ANSWER opens the other ends of the oldest
 * two that are still open, and a server's end polls as readable while there are
 * any. Neither blocks. A service carries no messages itself.
 *
 * EBADF	@service is no such end.
 * EXDEV	It belongs to another pool.
 * EAGAIN	ANSWER: no connection is waiting.
 * EMFILE	Two descriptors are not free.
 */
struct poolmem_ioc_connection {
	__u32 size;
	__u32 flags;
	__s32 service;
	__s32 requests;
	__s32 replies;
	__u32 reserved;
};

#define POOLMEM_IOC_CONNECT		POOLMEM_IOC(35)
#define POOLMEM_IOC_ANSWER		POOLMEM_IOC(36)

/*
 * Lanes
 *
 * A lane carries a channel's messages from one thread through shared memory. It has a
 * seat for one receiving thread, or for one of each subscriber. SEND and RECV are
 * always valid, and seal the lane if it is in their way. The kernel, the sender and
 * each receiver have a region, which nobody else can write.
 *
 * The sender binds a buffer to a slot once, and lends it with each message.
 * Messages count from 1, and one with no buffer has POOLMEM_LANE_NO_SLOT. With N the message's number, the steps are:
 *
 * send		lent[slot] = N; fill ring[N % POOLMEM_LANE_ENTRIES];
 *		store_release(its stamp); store_release(tail, N)
 * take		load_acquire(the stamp); check the slot and the length;
 *		taken[slot] = N; store_release(head, N)
 * return	store_release(returned[slot], N), from any thread
 * collect	load_acquire(returned[slot]) == lent[slot] in each receiver's region;
 *		store_release(lent[slot], 0)
 *
 * Send only while, for each seat, the messages after head and the backlog are fewer
 * than the depth, and not if SEALING is set after the heads have been read. Collect
 * no buffer of the last messages that make up the history.
 * Take only once LIVE is set and the seat's backlog is 0; until then, call RECV.
 *
 * After each step: a compiler barrier, and load the flags. If SEALING is set, call
 * LANE_SEAL. The step then counted only if the kernel's region says so:
 *
 * send		N <= final_tail
 * take		N <= final_head
 * return	not if verdicts[slot] == N and the seat holds the slot: it is now a reference
 * collect	verdicts[slot] == POOLMEM_LANE_KEPT
 *
 * After sending or taking, and before waiting: a full barrier, and LANE_WAKE if
 * the other side's wake flag is set. A side may set is_unfenced before one such
 * barrier, and leave out the later ones. The other side's next sleep then interrupts it.
 */

#define POOLMEM_LANE_SLOTS		2048
#define POOLMEM_LANE_ENTRIES		1024
#define POOLMEM_LANE_INDEX		4096
#define POOLMEM_LANE_SEATS		256
#define POOLMEM_LANE_NO_SLOT		0xffff
#define POOLMEM_LANE_LAST		(1U << 30)	/* no message has a higher number */

#define POOLMEM_LANE_LIVE		(1U << 0)
#define POOLMEM_LANE_SEALING		(1U << 1)
#define POOLMEM_LANE_SEALED		(1U << 2)	/* and LANE_SEAL need not be called */
#define POOLMEM_LANE_WAKE_SENDER	(1U << 3)
#define POOLMEM_LANE_WAKE_RECEIVER	(1U << 4)

#define POOLMEM_LANE_KEPT		0		/* the sender still holds the buffer */

#define POOLMEM_LANE_OFFSET(slot)	((slot) >> 8)
#define POOLMEM_LANE_CLASS(slot)	((slot) & 0xff)
#define POOLMEM_LANE_HASH(offset)	((__u32)((offset) >> 4) * 0x9e3779b1U >> 20)

/**
 * struct poolmem_lane_seat - what the kernel says of one receiver of a lane
 * @channel_flags: POOLMEM_CHANNEL_*, of its queue
 * @depth: likewise
 * @backlog: older messages, in that queue; it only shrinks while the lane is live
 * @final_head: once sealed
 * @holds: once sealed: a bit for each slot whose buffer it holds
 */
struct poolmem_lane_seat {
	__u32 channel_flags;
	__u32 depth;
	__u32 backlog;
	__u32 final_head;
	__u32 holds[POOLMEM_LANE_SLOTS / 32];
};

/**
 * struct poolmem_lane_control - the kernel's region of a lane
 * @flags: POOLMEM_LANE_*
 * @seat_count: up to POOLMEM_LANE_SEATS
 * @history: the channel's
 * @final_tail: once sealed
 * @reserved: 0
 * @slots: each bound buffer's offset and class; 0 if the slot is unused
 * @index: finds a buffer's slot, by linear probing from its hash: 1 plus the slot, or 0
 * @verdicts: once sealed, by slot: KEPT, or the message that took the buffer from the sender
 * @seats: one for each receiver
 */
struct poolmem_lane_control {
	__u32 flags;
	__u32 seat_count;
	__u32 history;
	__u32 final_tail;
	__u32 reserved[28];
	__aligned_u64 slots[POOLMEM_LANE_SLOTS];
	__u16 index[POOLMEM_LANE_INDEX];
	__u32 verdicts[POOLMEM_LANE_SLOTS];
	struct poolmem_lane_seat seats[];
};

/**
 * struct poolmem_lane_message - a message in a lane
 * @stamp: the low 16 bits of its number, above 16 bits of slot
 * @length: as in struct poolmem_ioc_message
 * @tag: likewise
 */
struct poolmem_lane_message {
	__u32 stamp;
	__u32 length;
	__aligned_u64 tag;
};

/**
 * struct poolmem_lane_sender - the sender's region of a lane
 * @tail: the last message that it has sent
 * @is_unfenced: it makes no full barriers; clear it with a release
 * @reserved: 0
 * @lent: by slot: the message that lent the buffer; 0 while the sender has it
 * @ring: the messages
 */
struct poolmem_lane_sender {
	__u32 tail;
	__u32 is_unfenced;
	__u32 reserved[30];
	__u32 lent[POOLMEM_LANE_SLOTS];
	struct poolmem_lane_message ring[POOLMEM_LANE_ENTRIES];
};

/**
 * struct poolmem_lane_receiver - a receiver's region of a lane
 * @head: the last message that it has taken
 * @is_unfenced: as the sender's
 * @reserved: 0
 * @taken: by slot: the last message that brought the buffer
 * @returned: by slot: the last message whose buffer it has freed
 */
struct poolmem_lane_receiver {
	__u32 head;
	__u32 is_unfenced;
	__u32 reserved[30];
	__u32 taken[POOLMEM_LANE_SLOTS];
	__u32 returned[POOLMEM_LANE_SLOTS];
};

/**
 * struct poolmem_ioc_lane - POOLMEM_IOC_LANE_JOIN, _BIND, _WAIT, _WAKE and _SEAL
 * @size: sizeof(struct poolmem_ioc_lane)
 * @flags: 0
 * @channel: the descriptor of the caller's end; SEAL ignores it
 * @lane: the lane's id; out from JOIN
 * @offset: BIND: a buffer that the client holds, of up to POOLMEM_CHUNK_SIZE
 * @length: out from JOIN: that of the lane's memory, which starts with the kernel's region
 * @sender_offset: out from JOIN: where the sender's region starts
 * @receiver_offset: likewise the first receiver's; the others follow it
 * @receiver_length: out from JOIN: that of each
 * @seat: out from JOIN, for a receiver: its own
 * @timeout_ms: WAIT: as in struct poolmem_ioc_transfer
 *
 * JOIN takes up an offer. It returns a descriptor (O_CLOEXEC) to map shared, and
 * close. Only the caller's own region can be mapped writable, and no mapping is
 * inherited. Closing the end in the calling process seals the lane.
 *
 * BIND returns the buffer's slot. WAIT sleeps until the lane has a message, or
 * room, or is sealed, and returns the microseconds that this took. WAKE wakes the
 * other side. SEAL turns each loan into an ordinary reference, and succeeds for a
 * lane that is sealed or gone.
 *
 * EBADF, EXDEV	As for SEND.
 * ESTALE	JOIN: no offer stands. BIND: the client is not sending on that lane.
 * EMFILE	JOIN: no descriptor is free.
 * EINVAL	BIND: no such buffer. WAIT: @lane is 0.
 * ENOSPC	BIND: the lane is full, or more could pass a receiver's max_bytes.
 * ETIMEDOUT	WAIT: @timeout_ms has passed.
 * EAGAIN	WAIT: the end has O_NONBLOCK.
 */
struct poolmem_ioc_lane {
	__u32 size;
	__u32 flags;
	__s32 channel;
	__u32 lane;
	__aligned_u64 offset;
	__u32 length;
	__u32 sender_offset;
	__u32 receiver_offset;
	__u32 receiver_length;
	__u32 seat;
	__s32 timeout_ms;
};

#define POOLMEM_IOC_LANE_JOIN		POOLMEM_IOC(27)
#define POOLMEM_IOC_LANE_BIND		POOLMEM_IOC(28)
#define POOLMEM_IOC_LANE_WAIT		POOLMEM_IOC(29)
#define POOLMEM_IOC_LANE_WAKE		POOLMEM_IOC(30)
#define POOLMEM_IOC_LANE_SEAL		POOLMEM_IOC(31)

/* Thread caches */

#define POOLMEM_RING_ENTRIES		256
#define POOLMEM_STACKS			256

/* What a thread is doing in its cache, and on which stack, from 1. */
#define POOLMEM_BUSY_PUSH(class)	(2 * (class))
#define POOLMEM_BUSY_POP(class)		(2 * (class) + 1)

/**
 * struct poolmem_stack - the cached buffers of one class: entries [@bottom, @top)
 * @top: the thread moves it between @bottom and @limit
 * @bottom: the thread may pop while @top is above it
 * @limit: the thread may push while @top is below it. The kernel sets both, and
 *	closes the stack with them while it wants it. It may move the stack during a
 *	command that names the cache, or while it is closed.
 * @used: the thread sets it when it pops, and the idle timer clears it
 */
struct poolmem_stack {
	__u32 top;
	__u32 bottom;
	__u32 limit;
	__u32 used;
};

/**
 * struct poolmem_cache_area - the memory that one thread shares with the kernel
 * @busy: set by the thread while it uses a stack. If it names the stack, a recall
 *	leaves the thread one buffer at most; with any other value, all that it has.
 * @stop: set by the kernel while it has closed the stacks
 * @ring_wake: set by the kernel when it wants to hear of each ring entry
 * @ring_tail: the number of entries that the thread has put on the ring
 * @ring_head: the number that the kernel has taken
 * @reserved: 0
 * @ring: offsets, each of a reference to drop
 * @stacks: by class; those of no class are always both empty and full
 * @entries: offsets of free buffers that the client holds
 *
 * To use a stack:
 *
 *	busy = POOLMEM_BUSY_POP(class) or _PUSH(class); compiler barrier;
 *	load_acquire(bottom or limit), then top; if they allow it,
 *	read or write the entry, and store_release(top);
 *	store_release(busy, 0); compiler barrier; if (stop) CACHE_SYNC;
 *
 * Push only buffers that the client allocated and never shared. To use the ring:
 *
 *	ring[ring_tail % POOLMEM_RING_ENTRIES] = offset;
 *	store_release(ring_tail, ring_tail + 1); full barrier; if (ring_wake) CACHE_SYNC;
 *
 * The kernel checks each entry before it frees it, and ignores one that the client
 * does not hold. Until then, a refill may hand a false entry back to its author.
 */
struct poolmem_cache_area {
	__u32 busy;
	__u32 stop;
	__u32 ring_wake;
	__u32 ring_tail;
	__u32 ring_head;
	__u32 reserved[11];
	__aligned_u64 ring[POOLMEM_RING_ENTRIES];
	struct poolmem_stack stacks[POOLMEM_STACKS];
	__aligned_u64 entries[];
};

/**
 * struct poolmem_ioc_cache - POOLMEM_IOC_CACHE_CREATE, _SYNC and _DESTROY
 * @size: sizeof(struct poolmem_ioc_cache)
 * @flags: 0
 * @cache: the cache's id, which the client chooses; not 0
 * @reserved: 0
 *
 * CREATE returns a descriptor (O_CLOEXEC) to map whole, shared, at offset 0, and
 * close. The mapping is not inherited. SYNC, like every command that names a
 * cache, empties the ring and answers @stop. DESTROY frees all that it has.
 *
 * EEXIST	CREATE: the id is taken.
 * EMFILE	CREATE: no descriptor is free.
 */
struct poolmem_ioc_cache {
	__u32 size;
	__u32 flags;
	__u32 cache;
	__u32 reserved;
};

#define POOLMEM_IOC_CACHE_CREATE	POOLMEM_IOC(18)
#define POOLMEM_IOC_CACHE_SYNC		POOLMEM_IOC(19)
#define POOLMEM_IOC_CACHE_DESTROY	POOLMEM_IOC(20)

/* Statistics and reports */

#define POOLMEM_TARGET_OWN		0	/* the client's pool */
#define POOLMEM_TARGET_KEY		1	/* the pool that descriptor @value names */
#define POOLMEM_TARGET_ID		2	/* pool @value */

/**
 * struct poolmem_target - which pool to look at; the client need not be attached
 * @kind: POOLMEM_TARGET_*
 * @reserved: 0
 * @value: as @kind says; else 0
 *
 * An id needs CAP_SYS_ADMIN, unless it is that of the caller's own anonymous pool: one
 * created with the caller's effective user id as both the real and the effective one.
 * A client that came from an invitation has no own pools.
 *
 * ENOENT	There is no such pool.
 * EPERM	The caller may not use that id, or cannot know whether it is in use.
 * EBADF, EISDIR, ENODEV and EACCES are as for the key of POOLMEM_IOC_ATTACH.
 */
struct poolmem_target {
	__u32 kind;
	__u32 reserved;
	__aligned_u64 value;
};

/**
 * struct poolmem_totals - a pool's statistics; exact when its threads are at rest
 * @used_bytes: in buffers that are not cached
 * @cached_bytes: in thread caches, and returned through lanes
 * @resident_bytes: RAM under the pool's range, used or free
 * @budget_bytes: the budget
 * @reserved_bytes: reserved without a buffer
 * @held_back_bytes: the part of @used_bytes that only the unfinished I/O of closed
 *	clients keeps; it does not count against the budget
 * @peak_bytes: the most that was ever allocated, cached buffers included
 * @metadata_bytes: kernel memory for the pool's books and caches
 * @buffers: the number of buffers behind @used_bytes
 * @allocations: buffers that the arenas have handed out
 * @frees: buffers that have come back to them
 * @failures: requests that were refused for want of memory or timed out
 * @ioctls: commands made by the pool's clients
 * @recalls: times that a cache was taken back or tidied
 * @trims: passes that gave RAM back
 * @trimmed_bytes: what they gave back
 * @trim_ns: the time that they took
 * @reclaimed_buffers: freed by the kernel because their last holder closed
 * @reclaimed_bytes: their size
 * @clients: open clients
 * @caches: thread caches
 * @channels: channels
 * @links: links
 * @chunks: chunks
 * @waiters: requests that are waiting or watching for budget
 * @lanes: channels whose messages now go through a lane
 * @lane_messages: messages that lanes have carried
 * @spare: 0
 */
struct poolmem_totals {
	__aligned_u64 used_bytes;
	__aligned_u64 cached_bytes;
	__aligned_u64 resident_bytes;
	__aligned_u64 budget_bytes;
	__aligned_u64 reserved_bytes;
	__aligned_u64 held_back_bytes;
	__aligned_u64 peak_bytes;
	__aligned_u64 metadata_bytes;
	__aligned_u64 buffers;
	__aligned_u64 allocations;
	__aligned_u64 frees;
	__aligned_u64 failures;
	__aligned_u64 ioctls;
	__aligned_u64 recalls;
	__aligned_u64 trims;
	__aligned_u64 trimmed_bytes;
	__aligned_u64 trim_ns;
	__aligned_u64 reclaimed_buffers;
	__aligned_u64 reclaimed_bytes;
	__aligned_u64 clients;
	__aligned_u64 caches;
	__aligned_u64 channels;
	__aligned_u64 links;
	__aligned_u64 chunks;
	__aligned_u64 waiters;
	__aligned_u64 lanes;
	__aligned_u64 lane_messages;
	__aligned_u64 spare[5];
};

/**
 * struct poolmem_ioc_stats - POOLMEM_IOC_STATS: read a pool's totals
 * @size: sizeof(struct poolmem_ioc_stats)
 * @flags: 0
 * @target: the pool
 * @totals: out
 */
struct poolmem_ioc_stats {
	__u32 size;
	__u32 flags;
	struct poolmem_target target;
	struct poolmem_totals totals;
};

#define POOLMEM_IOC_STATS		POOLMEM_IOC(21)

/**
 * struct poolmem_ioc_trim - POOLMEM_IOC_TRIM: take back all caches and give back all free RAM
 * @size: sizeof(struct poolmem_ioc_trim)
 * @flags: 0
 * @target: the pool; takes write access
 */
struct poolmem_ioc_trim {
	__u32 size;
	__u32 flags;
	struct poolmem_target target;
};

#define POOLMEM_IOC_TRIM		POOLMEM_IOC(22)

/* A report is a run of records, grouped in this order. */
#define POOLMEM_RECORD_POOL		0
#define POOLMEM_RECORD_ACCOUNT		1
#define POOLMEM_RECORD_CLIENT		2
#define POOLMEM_RECORD_CHANNEL		3
#define POOLMEM_RECORD_ARENA		4
#define POOLMEM_RECORD_CLASS		5
#define POOLMEM_RECORD_CHUNK		6
#define POOLMEM_RECORD_HUGE		7
#define POOLMEM_RECORD_NODE		8
#define POOLMEM_RECORD_EDGE		9
#define POOLMEM_RECORD_HOLDER		10
#define POOLMEM_RECORD_BUFFER		11
#define POOLMEM_RECORD_REFERENCE	12
#define POOLMEM_RECORD_END		13
#define POOLMEM_RECORD_PAYER		14
#define POOLMEM_RECORD_REFUSAL		15
#define POOLMEM_RECORD_TYPES		16

/* The kernel does not make these. poolmem_report() derives them from the three after them. */
#define POOLMEM_RECORDS_DERIVED		(1U << POOLMEM_RECORD_NODE | 1U << POOLMEM_RECORD_EDGE)

/**
 * struct poolmem_record - the start of every record
 * @type: POOLMEM_RECORD_*
 * @length: of the whole record, a multiple of 8. Records may grow.
 */
struct poolmem_record {
	__u32 type;
	__u32 length;
};

#define POOLMEM_POOL_DELETED		(1U << 31)	/* in reports: its file is unlinked */
#define POOLMEM_PATH_SIZE		4096

/**
 * struct poolmem_pool_record - a pool
 * @record: the header
 * @id: never reused while the module is loaded
 * @range: the length of its offset range
 * @extent: the part of the range that has ever been used
 * @flags: POOLMEM_POOL_*
 * @arenas: how many it may make
 * @totals: its statistics
 * @path: its file as the reader sees it; empty for an anonymous pool
 */
struct poolmem_pool_record {
	struct poolmem_record record;
	__aligned_u64 id;
	__aligned_u64 range;
	__aligned_u64 extent;
	__u32 flags;
	__u32 arenas;
	struct poolmem_totals totals;
	char path[POOLMEM_PATH_SIZE];
};

/**
 * struct poolmem_owner - the process behind a client or an account
 * @pid: in the reader's namespace; 0 if it is outside
 * @reserved: 0
 * @command: the process's name
 * @label: as given to POOLMEM_IOC_IDENTIFY
 */
struct poolmem_owner {
	__s32 pid;
	__u32 reserved;
	char command[POOLMEM_COMMAND_SIZE];
	char label[POOLMEM_LABEL_SIZE];
};

/**
 * struct poolmem_account_record - an account
 * @record: the header
 * @id: within the pool
 * @parent: the account that it lies in; 0: the pool's budget
 * @limit: 0: none
 * @guarantee: its guaranteed share
 * @charged_bytes: buffers, reservations and the accounts inside it
 * @peak_bytes: the most that @charged_bytes has been
 * @clients: open clients in it or inside it; 0: its allocators are dead
 * @waiters: requests that its limit holds up
 * @owner: that of the client that it was made for
 */
struct poolmem_account_record {
	struct poolmem_record record;
	__aligned_u64 id;
	__aligned_u64 parent;
	__aligned_u64 limit;
	__aligned_u64 guarantee;
	__aligned_u64 charged_bytes;
	__aligned_u64 peak_bytes;
	__u32 clients;
	__u32 waiters;
	struct poolmem_owner owner;
};

/**
 * struct poolmem_client_record - a client
 * @record: the header
 * @id: within the pool
 * @account: what it allocates from; 0 once it is closed
 * @held_bytes: of the buffers that it holds directly, without the cached
 * @held_buffers: their number
 * @cached_bytes: in its caches
 * @reserved_bytes: reserved without a buffer
 * @charged_bytes: that of its account
 * @ioctls: commands that it has made
 * @flags: POOLMEM_CLIENT_*
 * @caches: its thread caches
 * @owner: the process that attached or last identified itself
 * @inherited_bytes: the part of @held_bytes that it has held ever since FORK made it
 * @inherited_buffers: their number
 * @closed_ms: how long ago it was closed; 0 if it is open
 */
struct poolmem_client_record {
	struct poolmem_record record;
	__aligned_u64 id;
	__aligned_u64 account;
	__aligned_u64 held_bytes;
	__aligned_u64 held_buffers;
	__aligned_u64 cached_bytes;
	__aligned_u64 reserved_bytes;
	__aligned_u64 charged_bytes;
	__aligned_u64 ioctls;
	__u32 flags;
	__u32 caches;
	struct poolmem_owner owner;
	__aligned_u64 inherited_bytes;
	__aligned_u64 inherited_buffers;
	__aligned_u64 closed_ms;
};

/**
 * struct poolmem_channel_record - a channel
 * @record: the header
 * @id: within the pool
 * @queued_bytes: the sizes of the queued buffers, added up message by message
 * @sent: messages ever queued
 * @received: messages ever received
 * @dropped: messages dropped because it was full, or to make room for an allocation
 * @depth: how many messages it can queue
 * @queued: how many it has
 * @senders: open sending ends
 * @receivers: open receiving ends
 * @flags: POOLMEM_CHANNEL_*
 * @reserved: 0
 * @name: empty for an anonymous channel
 * @topic: for a subscriber's queue: the broadcast channel that feeds it; else 0
 * @max_bytes: 0 if there is no bound
 * @held_bytes: what its open ends have received and their clients still hold; counted
 *	only for a subscriber, or with @max_bytes
 * @owner: a subscriber's process
 *
 * A broadcast channel's own queue is its history, and its drops are its subscribers'.
 */
struct poolmem_channel_record {
	struct poolmem_record record;
	__aligned_u64 id;
	__aligned_u64 queued_bytes;
	__aligned_u64 sent;
	__aligned_u64 received;
	__aligned_u64 dropped;
	__u32 depth;
	__u32 queued;
	__u32 senders;
	__u32 receivers;
	__u32 flags;
	__u32 reserved;
	char name[POOLMEM_NAME_SIZE];
	__aligned_u64 topic;
	__aligned_u64 max_bytes;
	__aligned_u64 held_bytes;
	struct poolmem_owner owner;
};

/**
 * struct poolmem_end_record - an open end of a channel
 * @record: the header
 * @channel: the channel's id
 * @id: the end's own, within the channel. The descriptor's fdinfo shows both.
 * @client: the client that opened it, or last used it
 * @flags: POOLMEM_END_SEND or 0
 * @reserved: 0
 * @owner: the process that did so; it has no label
 */
struct poolmem_end_record {
	struct poolmem_record record;
	__aligned_u64 channel;
	__aligned_u64 id;
	__aligned_u64 client;
	__u32 flags;
	__u32 reserved;
	struct poolmem_owner owner;
};

/**
 * struct poolmem_payer_record - a memory cgroup that pays for some of the pool's RAM
 * @record: the header
 * @cgroup: the inode number of its folder; 0 if the kernel has no memory cgroups.
 *	What a removed cgroup left counts toward the nearest one above it.
 * @resident_bytes: the RAM that is charged to it, used or free
 *
 * These take time in proportion to the pool's resident pages.
 */
struct poolmem_payer_record {
	struct poolmem_record record;
	__aligned_u64 cgroup;
	__aligned_u64 resident_bytes;
};

#define POOLMEM_LIST_QINIT		0
#define POOLMEM_LIST_Q000		1
#define POOLMEM_LIST_Q025		2
#define POOLMEM_LIST_Q050		3
#define POOLMEM_LIST_Q075		4
#define POOLMEM_LIST_Q100		5
#define POOLMEM_LISTS			6
#define POOLMEM_LIST_NAMES		{ "qInit", "q000", "q025", "q050", "q075", "q100" }

#define POOLMEM_KIND_TINY		0	/* below 512 bytes */
#define POOLMEM_KIND_SMALL		1	/* below a page */
#define POOLMEM_KIND_NORMAL		2	/* up to a chunk */
#define POOLMEM_KIND_HUGE		3
#define POOLMEM_KINDS			4

#define POOLMEM_ARENA_HUGE		0xffffffffU

/**
 * struct poolmem_arena_record - an arena
 * @record: the header
 * @index: from 0, or POOLMEM_ARENA_HUGE for the books of huge buffers
 * @threads: caches and uncached clients that are bound to it
 * @allocated_bytes: in its buffers, cached ones too
 * @allocations: by POOLMEM_KIND_*
 * @frees: likewise
 * @chunks: by POOLMEM_LIST_*
 */
struct poolmem_arena_record {
	struct poolmem_record record;
	__u32 index;
	__u32 threads;
	__aligned_u64 allocated_bytes;
	__aligned_u64 allocations[POOLMEM_KINDS];
	__aligned_u64 frees[POOLMEM_KINDS];
	__u32 chunks[POOLMEM_LISTS];
};

/**
 * struct poolmem_class_record - a size class that has slabs or runs in an arena
 * @record: the header
 * @arena: the arena's index
 * @size: of each buffer
 * @pages: in each slab or run
 * @slots: in each slab; 1 for a run
 * @spans: the number of slabs or runs
 * @buffers: slots in use, cached ones too
 */
struct poolmem_class_record {
	struct poolmem_record record;
	__u32 arena;
	__u32 size;
	__u32 pages;
	__u32 slots;
	__aligned_u64 spans;
	__aligned_u64 buffers;
};

/**
 * struct poolmem_chunk_record - a chunk; they come in order of offset
 * @record: the header
 * @offset: where it starts
 * @ordinal: from 0 in order of creation, never reused
 * @arena: the arena's index
 * @list: POOLMEM_LIST_*
 * @usage: in percent, as Netty counts it
 * @free_bytes: in free pages
 * @pages: page N is in use if bit N % 32 of word N / 32 is set
 */
struct poolmem_chunk_record {
	struct poolmem_record record;
	__aligned_u64 offset;
	__aligned_u64 ordinal;
	__u32 arena;
	__u32 list;
	__u32 usage;
	__u32 free_bytes;
	__u32 pages[POOLMEM_CHUNK_SIZE / POOLMEM_PAGE_SIZE / 32];
};

/**
 * struct poolmem_huge_record - a buffer that is larger than a chunk
 * @record: the header
 * @offset: where it starts
 * @bytes: its size
 *
 * One that is in a preallocated pool, or has grown in place, lies in chunks and has no record.
 */
struct poolmem_huge_record {
	struct poolmem_record record;
	__aligned_u64 offset;
	__aligned_u64 bytes;
};

#define POOLMEM_NODE_CLIENT		0
#define POOLMEM_NODE_CHANNEL		1
#define POOLMEM_NODE_BUFFER		2
#define POOLMEM_NODE_NAMES		{ "client", "channel", "buffer" }
#define POOLMEM_NO_NODE			0xffffffffU

/**
 * struct poolmem_node_record - a holder or a buffer in use
 * @record: the header
 * @kind: POOLMEM_NODE_*
 * @dominator: the nearest node that every path to this one passes.
 *	POOLMEM_NO_NODE for a client, a channel, or a buffer that several share.
 * @edges: how many buffers it holds directly
 * @reserved: 0
 * @id: a client's or channel's id, or a buffer's offset
 * @shallow_bytes: a buffer's size, or that of the buffers held directly
 * @retained_bytes: all that would be freed if the node went away
 *
 * Nodes are numbered from 0 as they come, in order of @kind and then @id.
 */
struct poolmem_node_record {
	struct poolmem_record record;
	__u32 kind;
	__u32 dominator;
	__u32 edges;
	__u32 reserved;
	__aligned_u64 id;
	__aligned_u64 shallow_bytes;
	__aligned_u64 retained_bytes;
};

/**
 * struct poolmem_edge_record - one node holds another; each pair once, in order of @from
 * @record: the header
 * @from: the holder's number
 * @to: the buffer's number
 */
struct poolmem_edge_record {
	struct poolmem_record record;
	__u32 from;
	__u32 to;
};

/**
 * struct poolmem_holder_record - anything that keeps buffers alive, other than a parent buffer
 * @record: the header
 * @key: names it in reference records; holders come in ascending order of it
 * @kind: POOLMEM_NODE_*, but never POOLMEM_NODE_BUFFER. More kinds may be added.
 * @id: its id among the holders of that kind
 * @held_bytes: of the buffers that it holds directly, cached ones too
 * @owner: its process, if it has one; the label is a client's label or a channel's name
 */
struct poolmem_holder_record {
	struct poolmem_record record;
	__u32 key;
	__u32 kind;
	__aligned_u64 id;
	__aligned_u64 held_bytes;
	struct poolmem_owner owner;
};

/**
 * struct poolmem_buffer_record - an allocated buffer, cached or not; they come in order of offset
 * @record: the header
 * @offset: where it starts
 * @bytes: its size
 */
struct poolmem_buffer_record {
	struct poolmem_record record;
	__aligned_u64 offset;
	__aligned_u64 bytes;
};

#define POOLMEM_REFERENCE_HELD		0	/* @from is a holder's key */
#define POOLMEM_REFERENCE_LINKED	1	/* @from is a parent's offset */
#define POOLMEM_REFERENCE_CACHED	2	/* holder @from says that the buffer is free */
#define POOLMEM_REFERENCE_LENT		3	/* one HELD reference of @from does not count */

/**
 * struct poolmem_reference_record - why a buffer is allocated
 * @record: the header
 * @kind: POOLMEM_REFERENCE_*
 * @reserved: 0
 * @from: as @kind says
 * @to: the buffer's offset
 *
 * They come in no order, and a pair may come more than once. In a busy pool,
 * either side may be missing from the report, and links may seem to form a cycle.
 */
struct poolmem_reference_record {
	struct poolmem_record record;
	__u32 kind;
	__u32 reserved;
	__aligned_u64 from;
	__aligned_u64 to;
};

#define POOLMEM_MAX_REFUSALS		16

/**
 * struct poolmem_refusal_record - a client, open or gone, that was refused memory
 * @record: the header
 * @client: its id; 0 if the request was for a new client's guarantee
 * @count: how often it was refused
 * @bytes: what it asked for the last time
 * @age_ms: how long ago that was
 * @error: ENOMEM or ETIMEDOUT
 * @reserved: 0
 * @owner: the process that asked, and the client's label
 *
 * A pool remembers the POOLMEM_MAX_REFUSALS that were refused last. The latest comes first.
 */
struct poolmem_refusal_record {
	struct poolmem_record record;
	__aligned_u64 client;
	__aligned_u64 count;
	__aligned_u64 bytes;
	__aligned_u64 age_ms;
	__u32 error;
	__u32 reserved;
	struct poolmem_owner owner;
};

/**
 * struct poolmem_ioc_report - POOLMEM_IOC_REPORT and POOLMEM_IOC_LIST
 * @size: sizeof(struct poolmem_ioc_report)
 * @types: REPORT: bit N asks for the records of type N. LIST: 0.
 * @target: REPORT: the pool. LIST: 0.
 * @records: the address of @capacity bytes
 * @capacity: see @length
 * @length: out: the report's length. If it is above @capacity, nothing was written.
 *
 * LIST gives a pool record for each pool whose file the caller may read or whose
 * id it may use. A report is taken in small steps: it is exact for a pool at rest,
 * and may miss what changes meanwhile.
 *
 * EOVERFLOW	The report would be longer than 1 GiB.
 * EOPNOTSUPP	@types has a bit of POOLMEM_RECORDS_DERIVED.
 */
struct poolmem_ioc_report {
	__u32 size;
	__u32 types;
	struct poolmem_target target;
	__aligned_u64 records;
	__aligned_u64 capacity;
	__aligned_u64 length;
};

#define POOLMEM_IOC_REPORT		POOLMEM_IOC(23)
#define POOLMEM_IOC_LIST		POOLMEM_IOC(24)

#endif /* _UAPI_LINUX_POOLMEM_H */
