// SPDX-License-Identifier: GPL-2.0-only
/* What most tests need. */

#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <time.h>

#include "common.h"

void give_up(const char *file, int line, const char *condition)
{
	fprintf(stderr, "# %s:%d: %s is false (errno: %m)\n", file, line, condition);
	abort();
}

struct poolmem *open_pool_at(const char *path, const struct poolmem_options *options)
{
	struct poolmem *pool = poolmem_open(path, O_RDWR | O_CREAT, options);

	require(pool);
	return pool;
}

struct poolmem_stats stats_of(struct poolmem *pool)
{
	struct poolmem_stats stats;

	require(!poolmem_get_stats(pool, &stats));
	return stats;
}

uint64_t pool_id(struct poolmem *pool)
{
	struct poolmem_ioc_info info = { .size = sizeof(info) };

	require(!ioctl(poolmem_fd(pool), POOLMEM_IOC_INFO, &info));
	return info.pool;
}

bool books_are_right(struct poolmem *pool)
{
	const char *verdict = read_text(DEBUGFS "/%ju/check", (uintmax_t)pool_id(pool));

	if (!verdict && !in_test_vm()) {
		fputs("# debugfs is out of reach, so the books are not checked\n", stderr);
		return true;
	}
	if (verdict && !strcmp(verdict, "structure: ok\nbalance: ok\n"))
		return true;
	fprintf(stderr, "# %s\n", verdict ?: "the pool has no check file");
	return false;
}

bool in_test_vm(void)
{
	return getenv("POOLMEM_TEST_VM");
}

uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000) + now.tv_nsec / 1000000;
}

uint64_t test_seed(void)
{
	return getenv("SEED") ? strtoull(getenv("SEED"), NULL, 0) : 1;
}

uint64_t next_random(uint64_t *state)
{
	uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
	value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
	return value ^ value >> 32;
}

void fill_pattern(void *memory, size_t size, uint64_t tag)
{
	uint64_t word = next_random(&tag);

	for (; size >= sizeof(word); size -= sizeof(word), memory += sizeof(word), word++)
		memcpy(memory, &word, sizeof(word));
	memcpy(memory, &word, size);
}

bool has_pattern(const void *memory, size_t size, uint64_t tag)
{
	uint64_t word = next_random(&tag);

	for (; size >= sizeof(word); size -= sizeof(word), memory += sizeof(word), word++)
		if (memcmp(memory, &word, sizeof(word)))
			return false;
	return !memcmp(memory, &word, size);
}

int wait_for(pid_t pid)
{
	int status;

	while (waitpid(pid, &status, 0) != pid)
		require(errno == EINTR);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void kill_and_wait(pid_t pid)
{
	require(pid > 0 && !kill(pid, SIGKILL));
	require(wait_for(pid) == 128 + SIGKILL);
}

static int open_formatted(int flags, const char *format, va_list arguments)
{
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), format, arguments);
	return open(path, flags | O_CLOEXEC);
}

const char *read_text(const char *format, ...)
{
	static __thread char text[64 * KIB];
	va_list arguments;
	size_t length = 0;
	ssize_t got;
	int fd;

	va_start(arguments, format);
	fd = open_formatted(O_RDONLY, format, arguments);
	va_end(arguments);
	if (fd < 0)
		return NULL;

	while ((got = read(fd, text + length, sizeof(text) - 1 - length)) > 0)
		length += got;
	close(fd);
	text[length] = '\0';
	return got < 0 ? NULL : text;
}

int write_text(const char *text, const char *format, ...)
{
	va_list arguments;
	ssize_t written;
	int fd;

	va_start(arguments, format);
	fd = open_formatted(O_WRONLY, format, arguments);
	va_end(arguments);
	if (fd < 0)
		return -1;

	written = write(fd, text, strlen(text));
	close(fd);
	return written < 0 ? -1 : 0;
}
