// SPDX-License-Identifier: GPL-2.0-only
/* Counted memory for bookkeeping. */

#include "util/meta.h"

#include "os/system.h"

void *poolmem_meta_alloc(struct poolmem_meta *meta, size_t size)
{
	void *memory = NULL;

	/*
	 * Over memory.high, a blocking allocation sleeps, here with a pool's lock
	 * held. One that cannot block leaves that to the return to user space.
	 */
	if (unlikely(poolmem_system_is_throttled()))
		memory = kzalloc(size, GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN);
	if (!memory)
		memory = kvzalloc(size, GFP_KERNEL_ACCOUNT);
	if (memory)
		atomic64_add(kmalloc_size_roundup(size), &meta->bytes);
	return memory;
}

void poolmem_meta_free(struct poolmem_meta *meta, void *memory, size_t size)
{
	atomic64_sub(kmalloc_size_roundup(size), &meta->bytes);
	kvfree(memory);
}
