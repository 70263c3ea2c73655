// SPDX-License-Identifier: MIT
/* copy FROM TO: copies a regular file with io_uring, through fixed buffers from a pool. */
#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include <liburing.h>
#include <poolmem.h>

#define SLOTS		4
#define SLOT_SIZE	(256 << 10)

/* A slot reads its block of the file, writes it, and goes on to the block SLOTS further. */
struct slot {
	char *buffer;
	off_t offset;
	size_t done;
	bool is_writing;
};

struct copier {
	struct io_uring ring;
	struct slot slots[SLOTS];
	int from, to;
	off_t size;
};

static size_t block_length(const struct copier *copier, const struct slot *slot)
{
	return MIN(SLOT_SIZE, copier->size - slot->offset);
}

/* Returns false once the slot is past the end. */
static bool queue(struct copier *copier, int index)
{
	const struct slot *slot = &copier->slots[index];
	const off_t offset = slot->offset + slot->done;
	char *data = slot->buffer + slot->done;
	struct io_uring_sqe *sqe;
	size_t left;

	if (offset >= copier->size)
		return false;
	left = block_length(copier, slot) - slot->done;
	sqe = io_uring_get_sqe(&copier->ring);
	if (slot->is_writing)
		io_uring_prep_write_fixed(sqe, copier->to, data, left, offset, index);
	else
		io_uring_prep_read_fixed(sqe, copier->from, data, left, offset, index);
	io_uring_sqe_set_data64(sqe, index);
	return true;
}

static int check(int result, const char *what)
{
	if (result < 0) {
		errno = -result;
		err(1, "%s", what);
	}
	return result;
}

/* Waits for a transfer, which may be short, and returns the index of its slot. */
static int complete(struct copier *copier)
{
	struct io_uring_cqe *cqe;
	struct slot *slot;

	check(io_uring_submit(&copier->ring), "io_uring_submit");
	check(io_uring_wait_cqe(&copier->ring, &cqe), "io_uring_wait_cqe");
	slot = &copier->slots[cqe->user_data];
	if (!check(cqe->res, slot->is_writing ? "write" : "read"))
		errx(1, "the file ended early");
	slot->done += cqe->res;
	io_uring_cqe_seen(&copier->ring, cqe);

	if (slot->done == block_length(copier, slot)) {
		if (slot->is_writing)
			slot->offset += SLOTS * SLOT_SIZE;
		slot->is_writing = !slot->is_writing;
		slot->done = 0;
	}
	return slot - copier->slots;
}

static void open_files(struct copier *copier, const char *from, const char *to)
{
	struct stat source, target;

	copier->from = open(from, O_RDONLY);
	if (copier->from < 0 || fstat(copier->from, &source))
		err(1, "%s", from);
	if (!S_ISREG(source.st_mode))
		errx(1, "%s is not a regular file", from);
	copier->size = source.st_size;

	copier->to = open(to, O_WRONLY | O_CREAT, 0666);
	if (copier->to < 0 || fstat(copier->to, &target))
		err(1, "%s", to);
	if (source.st_dev == target.st_dev && source.st_ino == target.st_ino)
		errx(1, "%s and %s are the same file", from, to);
	if (ftruncate(copier->to, 0))
		err(1, "%s", to);
}

int main(int argc, char **argv)
{
	struct iovec buffers[SLOTS];
	struct copier copier = {};
	struct poolmem *pool;
	int busy = 0;

	if (argc != 3)
		errx(2, "usage: copy FROM TO");
	pool = poolmem_open(NULL, O_RDWR, NULL);
	if (!pool)
		err(1, "poolmem_open");
	open_files(&copier, argv[1], argv[2]);

	for (int i = 0; i < SLOTS; i++) {
		buffers[i] = (struct iovec){ poolmem_alloc(pool, SLOT_SIZE), SLOT_SIZE };
		if (!buffers[i].iov_base)
			err(1, "poolmem_alloc");
		copier.slots[i].buffer = buffers[i].iov_base;
		copier.slots[i].offset = i * SLOT_SIZE;
	}
	check(io_uring_queue_init(SLOTS, &copier.ring, 0), "io_uring_queue_init");
	check(io_uring_register_buffers(&copier.ring, buffers, SLOTS), "io_uring_register_buffers");

	for (int i = 0; i < SLOTS; i++)
		busy += queue(&copier, i);
	while (busy)
		busy -= !queue(&copier, complete(&copier));

	check(io_uring_unregister_buffers(&copier.ring), "io_uring_unregister_buffers");
	io_uring_queue_exit(&copier.ring);
	poolmem_close(pool);
	if (close(copier.to))
		err(1, "%s", argv[2]);
}
