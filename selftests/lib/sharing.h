/* SPDX-License-Identifier: GPL-2.0-only */
/* For the tests of sharing. A helper that returns no error gives up if its call fails. */
#ifndef SELFTESTS_SHARING_H
#define SELFTESTS_SHARING_H

#include <ftw.h>
#include <sys/stat.h>

#include "budgets.h"

/* Makes the call in a child process, and gives its id. */
#define spawn(call) ({				\
	const pid_t child_ = fork_tied();	\
						\
	if (!child_) {				\
		call;				\
		_exit(0);			\
	}					\
	child_;					\
})

#define status_of(call) wait_for(spawn(call))

/* The debug kernel is several times slower. */
static inline unsigned int scaled(unsigned int count)
{
	return strcmp(getenv("KERNEL") ?: "", "debug") ? count : count / 10;
}

/* Zeroed, and shared with children. */
static inline void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED);
	return memory;
}

static inline bool falls_asleep(pid_t pid)
{
	return eventually(strstr(read_text("/proc/%d/stat", pid), ") S "));
}

/* A new folder, and in it the name of a pool that does not exist yet. */
struct place {
	char folder[32];
	char path[48];
};

static inline void make_place(struct place *place)
{
	*place = (struct place){ .folder = "/tmp/poolmem-XXXXXX" };
	require(mkdtemp(place->folder) && !chmod(place->folder, 0755));
	stpcpy(stpcpy(place->path, place->folder), "/pool");
}

static inline int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			       int type __attribute__((unused)),
			       struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

static inline void remove_place(const struct place *place)
{
	require(!nftw(place->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT));
}

static inline struct poolmem *join(const char *path, int flags)
{
	struct poolmem *pool = poolmem_open(path, flags, NULL);

	require(pool);
	return pool;
}

static inline int open_error(const char *path, int flags)
{
	struct poolmem *pool = poolmem_open(path, flags, NULL);
	const int error = null_error_of(pool);

	poolmem_close(pool);
	return error;
}

static inline struct poolmem *reader_of(struct poolmem *host)
{
	struct poolmem *reader = poolmem_accept(poolmem_invite(host, O_RDONLY, NULL), NULL);

	require(reader);
	return reader;
}

/* open_end(pool, "name", O_RDONLY, .depth = 4) */
#define open_end(pool, name, flags, ...) ({						\
	const struct poolmem_channel_options options_ = { __VA_ARGS__ };		\
	const int end_ = poolmem_channel_open(pool, name, flags, &options_);		\
											\
	require(end_ >= 0);								\
	end_;										\
})

/* A new buffer, filled with the pattern of its tag. */
static inline struct poolmem_message make_message(struct poolmem *pool, size_t size, uint64_t tag)
{
	const struct poolmem_message message = { must_alloc(pool, size), size, tag };

	fill_pattern(message.buffer, size, tag);
	return message;
}

static inline bool is_intact(struct poolmem_message message)
{
	return has_pattern(message.buffer, message.length, message.tag);
}

static inline int send_error(struct poolmem *pool, int end, struct poolmem_message message,
			     int flags)
{
	return error_of(poolmem_send(pool, end, &message, 1, flags));
}

static inline void send_new(struct poolmem *pool, int end, size_t size, uint64_t tag)
{
	require(!send_error(pool, end, make_message(pool, size, tag), 0));
}

static inline struct poolmem_message receive(struct poolmem *pool, int end)
{
	struct poolmem_message message;

	require(poolmem_recv(pool, end, &message, 1, 0) == 1);
	return message;
}

static inline void check_and_free(struct poolmem *pool, struct poolmem_message message)
{
	require(is_intact(message) && !poolmem_free(pool, message.buffer));
}

/* Receives, checks and frees one message, and returns its tag. */
static inline uint64_t consume(struct poolmem *pool, int end)
{
	const struct poolmem_message message = receive(pool, end);

	check_and_free(pool, message);
	return message.tag;
}

/* Asks the kernel, whatever the library believes. Linked and cached buffers count too. */
static inline bool can_reach(struct poolmem *pool, const void *buffer)
{
	stats_of(pool);		/* drains the return rings */
	return !raw(poolmem_fd(pool), QUERY, buffer, .offset = poolmem_offset(pool, buffer));
}

/* Overwrites whatever buffers of this size are free, up to the budget, and frees them again. */
static inline void churn(struct poolmem *pool, size_t size)
{
	void *buffers[64];
	size_t count = 0;

	while (count < 64 && (buffers[count] = poolmem_alloc(pool, size)))
		memset(buffers[count++], 0xee, size);
	require(count);
	while (count)
		require(!poolmem_free(pool, buffers[--count]));
}

/* A process's last close can trail its death, so this polls. */
static inline bool ends_up_empty(struct poolmem *pool)
{
	return eventually(!stats_of(pool).used_bytes) && books_are_right(pool);
}

#endif
