// SPDX-License-Identifier: GPL-2.0-only
/* Pool buffers are ordinary memory to the rest of the kernel. */

#include <liburing.h>
#include <linux/futex.h>
#include <linux/loop.h>
#include <sys/syscall.h>

#include <kselftest_harness.h>

#include "lib/bare_client.h"

/* A slab's slot, a class that is no power of two, and one that spans 2 MiB pages. */
static const size_t sizes[] = { 4 * KIB, 12 * KIB, 2 * MIB + 4 * KIB };

/* The guest has only tmpfs, whose O_DIRECT, if it has any, is a copy. */
static int open_loop_device(void)
{
	struct loop_config config = {
		.fd = memfd_create("disk", 0), .info.lo_flags = LO_FLAGS_AUTOCLEAR,
	};
	char path[32];
	int disk;

	require(!ftruncate(config.fd, 4 * MIB));
	require(!access("/dev/loop-control", F_OK) || !system("modprobe loop"));
	snprintf(path, sizeof(path), "/dev/loop%d",
		 ioctl(open("/dev/loop-control", O_RDWR), LOOP_CTL_GET_FREE));
	disk = open(path, O_RDWR | O_DIRECT);
	require(disk >= 0 && !ioctl(disk, LOOP_CONFIGURE, &config));
	return disk;
}

FIXTURE(disk) {
	struct poolmem *pool;
	int fd;
};

FIXTURE_SETUP(disk)
{
	self->fd = in_test_vm() ? open_loop_device() :
				  open("/var/tmp", O_TMPFILE | O_RDWR | O_DIRECT, 0600);
	if (self->fd < 0)
		SKIP(return, "/var/tmp has no O_DIRECT");
	self->pool = open_pool(.budget = 64 * MIB);
	ASSERT_NE(NULL, poolmem_alloc(self->pool, 100));
}

FIXTURE_TEARDOWN(disk)
{
	close(self->fd);
	poolmem_close(self->pool);
}

TEST_F_TIMEOUT(disk, direct_io, 120)
{
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		char *out = poolmem_alloc(self->pool, sizes[i]);
		char *in = poolmem_alloc(self->pool, sizes[i]);

		fill_pattern(out, sizes[i], i);
		ASSERT_EQ(sizes[i], pwrite(self->fd, out, sizes[i], 0));
		ASSERT_EQ(sizes[i], pread(self->fd, in, sizes[i], 0));
		EXPECT_TRUE(has_pattern(in, sizes[i], i));
	}
}

static int complete_one(struct io_uring *ring)
{
	struct io_uring_cqe *cqe;
	int result;

	require(io_uring_submit(ring) == 1 && !io_uring_wait_cqe(ring, &cqe));
	result = cqe->res;
	io_uring_cqe_seen(ring, cqe);
	return result;
}

TEST_F_TIMEOUT(disk, io_uring_fixed_buffers, 120)
{
	struct io_uring ring;
	const int error = io_uring_queue_init(2, &ring, 0);

	if (error && !in_test_vm())
		SKIP(return, "no io_uring: %s", strerror(-error));
	ASSERT_EQ(0, error);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		const size_t size = sizes[i];
		char *out = poolmem_alloc(self->pool, size), *in = poolmem_alloc(self->pool, size);
		const struct iovec buffers[] = { { out, size }, { in, size } };

		/* Filled afterwards, so the ring must have the very pages that are mapped. */
		ASSERT_EQ(0, io_uring_register_buffers(&ring, buffers, 2));
		fill_pattern(out, size, i);
		io_uring_prep_write_fixed(io_uring_get_sqe(&ring), self->fd, out, size, 0, 0);
		ASSERT_EQ(size, complete_one(&ring));
		io_uring_prep_read_fixed(io_uring_get_sqe(&ring), self->fd, in, size, 0, 1);
		ASSERT_EQ(size, complete_one(&ring));
		EXPECT_TRUE(has_pattern(in, size, i));
		ASSERT_EQ(0, io_uring_unregister_buffers(&ring));
	}
	io_uring_queue_exit(&ring);
}

TEST(vmsplice_passes_the_pages_themselves)
{
	struct poolmem *pool = open_pool(.budget = MIB);
	const struct iovec out = { poolmem_alloc(pool, 20000), 20000 };
	const struct iovec in = { poolmem_alloc(pool, 20000), 20000 };
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(out.iov_len, vmsplice(ends[1], &out, 1, 0));
	fill_pattern(out.iov_base, out.iov_len, 1);
	ASSERT_EQ(in.iov_len, vmsplice(ends[0], &in, 1, 0));
	EXPECT_TRUE(has_pattern(in.iov_base, in.iov_len, 1));
}

static long futex(uint32_t *word, int operation, uint32_t value)
{
	const struct timespec patience = { .tv_sec = 25 };

	return syscall(SYS_futex, word, operation, value, &patience);
}

TEST(a_futex_wakes_another_process_at_another_address)
{
	const int fd = bare_attach(.budget = MIB);
	const uint64_t offset = bare_alloc(fd, sizeof(uint32_t));
	uint32_t *word = (uint32_t *)(bare_map_all(fd) + offset);
	const pid_t child = fork();

	ASSERT_LE(0, child);
	if (!child)
		_exit(error_of(futex((uint32_t *)(bare_map_all(fd) + offset), FUTEX_WAIT, 0)));

	EXPECT_TRUE(eventually(futex(word, FUTEX_WAKE, 1) == 1));
	EXPECT_EQ(0, wait_for(child));
}

TEST_HARNESS_MAIN
