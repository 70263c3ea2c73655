/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_COMMON_H
#define SELFTESTS_COMMON_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/poolmem.h>
#include <poolmem.h>

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

/* Every record type that the REPORT ioctl takes. */
#define KERNEL_RECORDS (((1U << POOLMEM_RECORD_TYPES) - 1) & ~POOLMEM_RECORDS_DERIVED)

#define DEBUGFS "/sys/kernel/debug/poolmem"

/* For helpers, threads and child processes, where the harness's assertions do not reach. */
#define require(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
void give_up(const char *file, int line, const char *condition) __attribute__((noreturn));

/* The errno of a call that returns -1, or NULL; 0 if it succeeds. */
#define error_of(call)		((call) < 0 ? errno : 0)
#define null_error_of(call)	((call) ? 0 : errno)

/* Polls until the condition holds, and says whether it did. The bound only ends a hang. */
#define eventually_within(seconds, condition) ({				\
	const uint64_t deadline_ = now_ms() + 1000 * (uint64_t)(seconds);	\
	bool holds_;								\
										\
	while (!(holds_ = (condition)) && now_ms() < deadline_)			\
		usleep(2000);							\
	holds_;									\
})
#define eventually(condition) eventually_within(25, condition)

/* A wait that was served but never woken succeeds too, once its time is up. */
#define HANG_MS	20000
#define is_woken(wait) ({				\
	const uint64_t began_ = now_ms();		\
							\
	(wait) && now_ms() - began_ < HANG_MS;		\
})

/* open_pool(.budget = MIB) makes an anonymous pool, or gives up. */
#define open_pool(...) open_pool_at(NULL, &(struct poolmem_options){ __VA_ARGS__ })
struct poolmem *open_pool_at(const char *path, const struct poolmem_options *options);

/* Runs a command with a filled-in struct: raw(fd, FREE, free, .offset = 0). */
#define raw(fd, command, type, ...)						\
	ioctl(fd, POOLMEM_IOC_##command, &(struct poolmem_ioc_##type){		\
		.size = sizeof(struct poolmem_ioc_##type), __VA_ARGS__ })

struct poolmem_stats stats_of(struct poolmem *pool);
uint64_t pool_id(struct poolmem *pool);

/* The kernel checks the pool, which must be at rest. Outside the guest it may be unreadable. */
bool books_are_right(struct poolmem *pool);

/* Is this the throw-away guest, in which a test may disturb the whole machine? */
bool in_test_vm(void);
uint64_t now_ms(void);

/* Seeded from $SEED, or a fixed number. */
uint64_t test_seed(void);
uint64_t next_random(uint64_t *state);

void fill_pattern(void *memory, size_t size, uint64_t tag);
bool has_pattern(const void *memory, size_t size, uint64_t tag);

/* Returns the child's exit status, or 128 plus the signal that ended it. */
int wait_for(pid_t pid);
void kill_and_wait(pid_t pid);

/* Both take a format for the path. The text is valid until the thread's next call. */
const char *read_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
int write_text(const char *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
