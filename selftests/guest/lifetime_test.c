// SPDX-License-Identifier: GPL-2.0-only
/* What closing, dying and unloading leave behind: nothing. */

#include <sys/syscall.h>

#include <kselftest_harness.h>

#include "lib/bare_client.h"

static void allocate_every_kind(int fd)
{
	static const uint64_t sizes[] = { 16, 16, 5000, 100000, CHUNK, CHUNK + 1 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		bare_alloc(fd, sizes[i]);
}

TEST(closing_frees_what_the_client_held)
{
	const int survivor = bare_attach(.budget = GIB), guest = raw(survivor, INVITE, invite);
	const int duplicate = dup(guest);

	bare_alloc(survivor, 64);
	allocate_every_kind(guest);
	close(guest);
	EXPECT_EQ(7, bare_totals(survivor).buffers);

	close(duplicate);
	EXPECT_TRUE(eventually(bare_totals(survivor).used_bytes == 64));
	EXPECT_EQ(6, bare_totals(survivor).reclaimed_buffers);
}

TEST(dying_frees_buffers_and_caches)
{
	struct poolmem *pool = open_pool(.budget = GIB, .flags = POOLMEM_NO_TRIM);
	const pid_t child = fork();

	ASSERT_LE(0, child);
	if (!child) {
		require(!poolmem_free(pool, poolmem_alloc(pool, MIB)));
		allocate_every_kind(poolmem_fd(pool));
		pause();
	}
	EXPECT_TRUE(eventually(stats_of(pool).buffers == 6));
	EXPECT_GE(stats_of(pool).cached_bytes, MIB);

	kill_and_wait(child);
	EXPECT_TRUE(eventually(stats_of(pool).clients == 1 && !stats_of(pool).used_bytes));
	EXPECT_EQ(0, stats_of(pool).cached_bytes);
	EXPECT_EQ(0, stats_of(pool).caches);
	EXPECT_TRUE(books_are_right(pool));
}

static bool is_loaded(void)
{
	return !access("/sys/module/poolmem", F_OK);
}

static int unload(void)
{
	return syscall(SYS_delete_module, "poolmem", O_NONBLOCK);
}

static int64_t shmem_bytes(void)
{
	return atoll(strstr(read_text("/proc/meminfo"), "\nShmem:") + strlen("\nShmem:")) * KIB;
}

FIXTURE(module) {
	int fd;
};

FIXTURE_SETUP(module)
{
	if (!in_test_vm())
		SKIP(return, "it unloads the module");
	self->fd = bare_open();
}

FIXTURE_TEARDOWN(module)
{
	if (!is_loaded())
		ASSERT_EQ(0, system("insmod \"$POOLMEM_KO\" $MODULE_ARGS"));
}

TEST_F(module, each_kind_of_descriptor_refuses_rmmod)
{
	int invitation, end;

	ASSERT_EQ(EWOULDBLOCK, error_of(unload()));

	bare_alloc(self->fd, 64);
	invitation = raw(self->fd, INVITE, invite);
	close(self->fd);
	ASSERT_EQ(EWOULDBLOCK, error_of(unload()));

	end = raw(invitation, CHANNEL, channel);
	close(invitation);
	ASSERT_EQ(EWOULDBLOCK, error_of(unload()));
	close(end);
}

TEST_F_TIMEOUT(module, rmmod_leaves_only_mappings_behind, 120)
{
	const int64_t before = shmem_bytes(), size = 32 * MIB;
	const uint64_t offset = bare(self->fd, ALLOC, alloc, .bytes = size,
				     .flags = POOLMEM_ALLOC_COMMIT).offset;
	char *memory = bare_map(self->fd, offset, size);

	allocate_every_kind(self->fd);
	EXPECT_GT(shmem_bytes() - before, size / 2);
	close(self->fd);

	ASSERT_TRUE(eventually(!unload()));
	EXPECT_EQ(ENOENT, error_of(access(POOLMEM_DEVICE, F_OK)));
	EXPECT_EQ(ENOENT, error_of(access(DEBUGFS, F_OK)));
	EXPECT_EQ(ENXIO, null_error_of(poolmem_open(NULL, O_RDWR, NULL)));

	fill_pattern(memory, MIB, 1);
	EXPECT_TRUE(has_pattern(memory, MIB, 1));
	munmap(memory, size);
	EXPECT_TRUE(eventually(shmem_bytes() - before < size / 8));
}

TEST_HARNESS_MAIN
