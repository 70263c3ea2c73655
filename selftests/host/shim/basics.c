// SPDX-License-Identifier: GPL-2.0-only
#include <malloc.h>

#include "base.h"

#ifdef SHIM_CHECKS
long shim_live_allocations;
__thread long shim_fail_nth;

void *shim_alloc(size_t size, bool zero)
{
	void *memory;

	if (shim_fail_nth > 0 && !--shim_fail_nth)
		return NULL;
	memory = zero ? calloc(1, size) : malloc(size);
	__atomic_add_fetch(&shim_live_allocations, !!memory, __ATOMIC_RELAXED);
	return memory;
}

void shim_free(void *memory)
{
	__atomic_sub_fetch(&shim_live_allocations, !!memory, __ATOMIC_RELAXED);
	free(memory);
}
#else
/* kfree() makes no system call and costs no page fault later, so free() must not either. */
static void __attribute__((constructor)) keep_the_heap(void)
{
	mallopt(M_TRIM_THRESHOLD, INT_MAX);
}
#endif

int copy_struct_from_user(void *to, size_t size, const void *user, size_t user_size)
{
	while (user_size > size)
		if (((const char *)user)[--user_size])
			return -E2BIG;
	if (user_size < size)
		memset(to, 0, size);
	return copy_from_user(to, user, user_size) ? -EFAULT : 0;
}

void *vmemdup_user(const void *user, size_t size)
{
	void *copy = kvmalloc(size, GFP_KERNEL);

	if (!copy)
		return ERR_PTR(-ENOMEM);
	if (!copy_from_user(copy, user, size))
		return copy;
	kvfree(copy);
	return ERR_PTR(-EFAULT);
}
