/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SHIM_BASICS_H
#define SHIM_BASICS_H

/* Types, arithmetic, errors, memory and user copies. */

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include <linux/poolmem.h>

#define u8	__u8
#define s8	__s8
#define u16	__u16
#define s16	__s16
#define u32	__u32
#define s32	__s32
#define u64	__u64
#define s64	__s64
#define __poll_t unsigned int
#define gfp_t	unsigned int

#define U8_MAX		UINT8_MAX
#define U32_MAX		UINT32_MAX
#define U64_MAX		ULLONG_MAX
#define PAGE_SIZE	4096UL
#define ERESTARTNOHAND	EINTR

#define __user
#define __must_check		__attribute__((warn_unused_result))
#define likely(condition)	__builtin_expect(!!(condition), 1)
#define unlikely(condition)	__builtin_expect(!!(condition), 0)
#define WARN_ON_ONCE(condition)	assert(!(condition))

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define offsetofend(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))
#define flex_array_size(pointer, member, count)	((count) * sizeof(*(pointer)->member))
#define struct_size(pointer, member, count) \
	(sizeof(*(pointer)) + flex_array_size(pointer, member, count))
#define array_size(count, size)			((size_t)(count) * (size))
#define array_index_nospec(index, size)		((index) % (size))

#define SHIM_JOIN(a, b)		a##b
#define SHIM_NAME(a, b)		SHIM_JOIN(a, b)
#define SHIM_PICK_AS(a, op, b, x, y) ({ __auto_type x = (a); __auto_type y = (b); x op y ? x : y; })
#define SHIM_PICK(a, op, b) \
	SHIM_PICK_AS(a, op, b, SHIM_NAME(left, __COUNTER__), SHIM_NAME(right, __COUNTER__))

#define min(a, b)			SHIM_PICK(a, <, b)
#define max(a, b)			SHIM_PICK(a, >, b)
#define min3(a, b, c)			min(min(a, b), c)
#define min_t(type, a, b)		min((type)(a), (type)(b))
#define max_t(type, a, b)		max((type)(a), (type)(b))
#define clamp(value, low, high)		min(max(value, low), high)
#define clamp_t(type, value, low, high)	min_t(type, max_t(type, value, low), high)
#define swap(a, b)			({ __auto_type old = (a); (a) = (b); (b) = old; })

#define DIV_ROUND_UP(n, divisor)	(((n) + (divisor) - 1) / (divisor))
#define DIV_ROUND_UP_ULL		DIV_ROUND_UP
#define ALIGN(n, alignment)		(((n) + (alignment) - 1) & ~((alignment) - 1))
#define PAGE_ALIGN(n)			ALIGN(n, PAGE_SIZE)
#define div_u64(n, divisor)		((u64)(n) / (divisor))
#define div64_u64			div_u64

#define ERR_PTR(error)			((void *)(long)(error))
#define ERR_CAST(pointer)		((void *)(pointer))
#define PTR_ERR(pointer)		((long)(pointer))
#define IS_ERR(pointer)			unlikely((uintptr_t)(pointer) >= -PAGE_SIZE)
#define IS_ERR_OR_NULL(pointer)		(!(pointer) || IS_ERR(pointer))

static inline int PTR_ERR_OR_ZERO(const void *pointer)
{
	return IS_ERR(pointer) ? PTR_ERR(pointer) : 0;
}

static inline void strscpy_pad(char *to, const char *from, size_t size)
{
	memset(to, 0, size);
	memcpy(to, from, strnlen(from, size - 1));
}

#define strscpy strscpy_pad

#ifdef SHIM_CHECKS
extern long shim_live_allocations;
extern __thread long shim_fail_nth;	/* counts down; the allocation that makes it 0 fails */
void *shim_alloc(size_t size, bool zero);
void shim_free(void *memory);
#else
#define shim_alloc(size, zero)	((zero) ? calloc(1, size) : malloc(size))
#define shim_free(memory)	free(memory)
#endif

#define GFP_KERNEL			0
#define GFP_KERNEL_ACCOUNT		0
#define __GFP_ZERO			1
#define __GFP_HIGH			0
#define __GFP_NOFAIL			0
#define __GFP_NOWARN			0
#define kvmalloc(size, gfp)		((void)(gfp), shim_alloc(size, false))
#define kvzalloc(size, gfp)		((void)(gfp), shim_alloc(size, true))
#define kvmalloc_array(n, size, gfp)	kvmalloc(array_size(n, size), gfp)
#define kvcalloc(n, size, gfp)		kvzalloc(array_size(n, size), gfp)
#define kzalloc				kvzalloc
#define kvfree				shim_free
#define kfree				shim_free

/* As the kernel's general caches round. */
static inline size_t kmalloc_size_roundup(size_t size)
{
	if (size > 64 && size <= 96)
		return 96;
	if (size > 128 && size <= 192)
		return 192;
	return size <= 8 ? 8 : 2UL << (63 - __builtin_clzl(size - 1));
}

/* Only the first page faults. */
#define u64_to_user_ptr(address)	((void *)(uintptr_t)(address))

static inline size_t fault_in_writeable(const void *user, size_t size)
{
	return (uintptr_t)user < PAGE_SIZE ? size : 0;
}

static inline size_t copy_from_user(void *to, const void *from, size_t size)
{
	if ((uintptr_t)to < PAGE_SIZE || (uintptr_t)from < PAGE_SIZE)
		return size;
	memcpy(to, from, size);
	return 0;
}

#define copy_to_user			copy_from_user
#define copy_to_user_nofault		copy_from_user
#define get_user(value, user)		copy_from_user(&(value), user, sizeof(value))

int copy_struct_from_user(void *to, size_t size, const void *user, size_t user_size);
void *vmemdup_user(const void *user, size_t size);

#endif
