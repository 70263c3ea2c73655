// SPDX-License-Identifier: MIT
/*
 * Private blocks. An ordinary array that arrives through a queue stays in the pool, but its owner
 * expects a fork to copy it like any other memory. So each is copied before the fork, and the
 * child maps the copy over the original.
 */

#include "native.h"

#include <pthread.h>
#include <sys/mman.h>

#define MAX_PRIVATE_BYTES	(256 << 20)	/* bounds what a fork has to copy */

/* Not the GIL, since a thread may fork without it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, block) private_blocks;
static Py_ssize_t private_bytes;

static void unlist(struct block *block)
{
	LIST_REMOVE(block, peers);
	private_bytes -= block->size;
}

/* False if the block cannot be private, so that its data has to be copied out. */
PyObject *private_mark(struct block *block, PyObject *Py_UNUSED(unused))
{
	const bool is_whole_pages = !(((uintptr_t)block->address | block->size) % getpagesize());

	pthread_mutex_lock(&lock);
	if (block->mapping == BLOCK_SHARED && is_whole_pages &&
	    block->size <= MAX_PRIVATE_BYTES - private_bytes) {
		block->mapping = BLOCK_PRIVATE;
		LIST_INSERT_HEAD(&private_blocks, block, peers);
		private_bytes += block->size;
	}
	pthread_mutex_unlock(&lock);
	return PyBool_FromLong(block->mapping != BLOCK_SHARED);
}

/* False if the pool is still hidden at this address: the buffer must then never be reused. */
bool private_unmark(struct block *block)
{
	struct poolmem *pool = block->handle->pool;

	if (block->mapping == BLOCK_REMAPPED)
		return mmap(block->address, block->size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_FIXED, poolmem_fd(pool),
			    poolmem_offset(pool, block->address)) != MAP_FAILED;
	if (block->mapping == BLOCK_PRIVATE) {
		pthread_mutex_lock(&lock);
		unlist(block);
		pthread_mutex_unlock(&lock);
	}
	return true;
}

static void before_fork(void)
{
	struct block *block;

	pthread_mutex_lock(&lock);
	for (block = LIST_FIRST(&private_blocks); block; block = LIST_NEXT(block, peers)) {
		block->snapshot = mmap(NULL, block->size, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
		if (block->snapshot != MAP_FAILED)
			memcpy(block->snapshot, block->address, block->size);
	}
}

static void after_fork_in_parent(void)
{
	struct block *block;

	for (block = LIST_FIRST(&private_blocks); block; block = LIST_NEXT(block, peers))
		if (block->snapshot != MAP_FAILED)
			munmap(block->snapshot, block->size);
	pthread_mutex_unlock(&lock);
}

static void after_fork_in_child(void)
{
	struct block *block;

	while ((block = LIST_FIRST(&private_blocks))) {
		/* A fork handler cannot fail, and going on would share what must not be. */
		if (block->snapshot == MAP_FAILED ||
		    mremap(block->snapshot, block->size, block->size, MREMAP_MAYMOVE | MREMAP_FIXED,
			   block->address) == MAP_FAILED)
			Py_FatalError("poolmem: no memory to copy received arrays for a fork");
		block->mapping = BLOCK_REMAPPED;
		unlist(block);
	}
	pthread_mutex_unlock(&lock);
}

int private_init(void)
{
	static bool is_done;

	if (!is_done && pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child)) {
		PyErr_NoMemory();
		return -1;
	}
	is_done = true;
	return 0;
}
