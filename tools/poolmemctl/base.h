/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_BASE_H
#define POOLMEMCTL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define BIT(number)		(1U << (number))

enum status {
	STATUS_FAILED = 1,
	STATUS_USAGE,
	STATUS_NOT_FOUND,
	STATUS_NO_MODULE,
	STATUS_DENIED,
};

/* The message is escaped, so it may quote any text. */
void fail(enum status status, const char *format, ...)
	__attribute__((noreturn, format(printf, 2, 3)));

/* These end the program if memory is out. */
void *must(void *allocated) __attribute__((returns_nonnull));
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
#define new_array(type, count)	((type *)must(calloc((size_t)(count) + 1, sizeof(type))))

/* A scoped pointer is freed when it goes out of scope. */
void free_pointee(void *pointer);
#define scoped		__attribute__((cleanup(free_pointee)))
#define scoped_text	scoped char *

void flush_output(void);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static inline int descending(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}

#endif
