// SPDX-License-Identifier: GPL-2.0-only
/* The pool's mapping: huge pages, large offsets, and what it costs a process. */

#include <linux/capability.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <kselftest_harness.h>

#include "lib/bare_client.h"
#include "lib/budgets.h"

static uint64_t own_bytes(const char *field)
{
	const char *line = strstr(read_text("/proc/self/smaps_rollup"), field);

	require(line);
	return strtoull(line + strlen(field), NULL, 10) * KIB;
}

static uint64_t huge_bytes_mapped_by_reading(const char *memory, size_t size)
{
	const uint64_t before = own_bytes("\nShmemPmdMapped:");

	for (size_t at = 0; at < size; at += 2 * MIB)
		require(!memory[at]);
	return own_bytes("\nShmemPmdMapped:") - before;
}

TEST(buffers_are_mapped_with_2_mib_pages)
{
	struct poolmem *pool = open_pool(.budget = 64 * MIB);
	const int reader = poolmem_invite(pool, O_RDONLY, NULL);
	const char *run = poolmem_alloc(pool, 8 * MIB), *huge = poolmem_alloc(pool, 20 * MIB);
	const char *again;

	if (!in_test_vm())
		SKIP(return, "only the guest is sure to have free huge pages");
	/* These faults do not compact, and earlier tests may have split all free memory. */
	ASSERT_EQ(0, write_text("1", "/proc/sys/vm/compact_memory"));
	EXPECT_TRUE(bare(reader, INFO, info).features & POOLMEM_FEATURE_HUGE_PAGES);
	EXPECT_EQ(8 * MIB, huge_bytes_mapped_by_reading(run, 8 * MIB));
	EXPECT_EQ(20 * MIB, huge_bytes_mapped_by_reading(huge, 20 * MIB));

	/* A plain mmap() is placed so that it can have them too. */
	again = mmap(NULL, 8 * MIB, PROT_READ, MAP_SHARED, reader, poolmem_offset(pool, run));
	ASSERT_NE(MAP_FAILED, again);
	EXPECT_EQ(8 * MIB, huge_bytes_mapped_by_reading(again, 8 * MIB));
	EXPECT_EQ(28 * MIB, stats_of(pool).resident_bytes);
}

TEST(offsets_past_4_gib)
{
	struct poolmem *pool = open_pool(.budget = 6 * GIB);
	char *huge = poolmem_alloc(pool, 5 * GIB), *small = poolmem_alloc(pool, 4 * KIB);
	const uint64_t offset = poolmem_offset(pool, small);

	ASSERT_NE(NULL, huge);
	ASSERT_NE(NULL, small);
	EXPECT_GE(offset, 5 * GIB);
	EXPECT_EQ(5 * GIB, poolmem_usable_size(pool, huge));
	EXPECT_EQ(5 * GIB + 4 * KIB, stats_of(pool).used_bytes);

	fill_pattern(small, 4 * KIB, 1);
	EXPECT_TRUE(has_pattern(bare_map(poolmem_fd(pool), offset, 4 * KIB), 4 * KIB, 1));
	EXPECT_TRUE(is_all_zero(small - 4 * GIB, 4 * KIB));
	EXPECT_EQ(EINVAL, error_of(poolmem_free(pool, small - 4 * GIB)));
	EXPECT_EQ(EINVAL, error_of(poolmem_free(pool, huge + 4 * GIB)));

	EXPECT_EQ(0, poolmem_free(pool, small));
	small = poolmem_alloc(pool, 4 * KIB);
	EXPECT_GE(poolmem_offset(pool, small), 5 * GIB);
	EXPECT_EQ(0, poolmem_free(pool, small));
	EXPECT_EQ(0, poolmem_free(pool, huge));
	EXPECT_EQ(0, poolmem_trim(pool));
	EXPECT_EQ(0, stats_of(pool).resident_bytes);
	EXPECT_TRUE(books_are_right(pool));
}

FIXTURE(limited) {
	struct poolmem *pool;
};

/* With CAP_IPC_LOCK the limit on locked memory would not bind. */
FIXTURE_SETUP(limited)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, 64 }));
	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 64 * KIB, 64 * KIB }));
	ASSERT_EQ(0, syscall(SYS_capset, &header, none));
	self->pool = open_pool(.budget = GIB);
}

FIXTURE_TEARDOWN(limited)
{
	poolmem_close(self->pool);
}

TEST_F_TIMEOUT(limited, holds_100000_buffers, 180)
{
	static uint64_t *buffers[100000];

	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++) {
		buffers[i] = poolmem_alloc(self->pool, i % 100 ? 8 + i % 300 : 10000);
		ASSERT_NE(NULL, buffers[i]);
		*buffers[i] = i;
	}
	EXPECT_EQ(ARRAY_SIZE(buffers), stats_of(self->pool).buffers);
	EXPECT_EQ(ENOMEM, error_of(mlock(buffers[0], MIB)));

	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++) {
		ASSERT_EQ(i, *buffers[i]);
		ASSERT_EQ(0, poolmem_free(self->pool, buffers[i]));
	}
	EXPECT_EQ(0, stats_of(self->pool).buffers);
}

FIXTURE(locking) {
};

FIXTURE_VARIANT(locking) {
	uint32_t flags;
};

FIXTURE_VARIANT_ADD(locking, trimmed) { 0 };
FIXTURE_VARIANT_ADD(locking, never_trimmed) { POOLMEM_NO_TRIM };

FIXTURE_SETUP(locking)
{
}

FIXTURE_TEARDOWN(locking)
{
}

TEST_F(locking, mlockall_takes_only_what_is_in_use)
{
	struct poolmem *earlier = open_pool(.budget = 4 * GIB, .flags = variant->flags), *later;

	ASSERT_NE(NULL, poolmem_alloc(earlier, 64));
	if (mlockall(MCL_CURRENT | MCL_FUTURE)) {
		ASSERT_FALSE(in_test_vm());
		SKIP(return, "mlockall: %m");
	}
	later = open_pool(.budget = 4 * GIB, .flags = variant->flags);
	ASSERT_NE(NULL, poolmem_alloc(later, 64));

	EXPECT_LE(stats_of(earlier).resident_bytes, CHUNK);
	EXPECT_LE(stats_of(later).resident_bytes, CHUNK);
	/* The library's own tables would show here. */
	EXPECT_LE(own_bytes("\nRss:"), 3 * CHUNK);
}

/* Locked pages count only while they are mapped, which is also what keeps them out of swap. */
TEST_F(locking, mlock_holds_through_a_trim)
{
	struct poolmem *pool = open_pool(.flags = variant->flags);
	void *stragglers[2], *freed = must_alloc(pool, 2 * MIB);

	run_burst_with_stragglers(pool, 4 * MIB, stragglers);
	ASSERT_EQ(0, mlock(stragglers[0], 64 * KIB) ?: mlock(freed, 2 * MIB));
	EXPECT_EQ(2 * MIB + 64 * KIB, own_bytes("\nLocked:"));

	ASSERT_EQ(0, poolmem_free(pool, freed) ?: poolmem_trim(pool));
	EXPECT_EQ(2 * MIB + 64 * KIB, own_bytes("\nLocked:"));
	if (variant->flags)
		return;
	EXPECT_TRUE(eventually(!poolmem_trim(pool) && stats_of(pool).resident_bytes < 5 * MIB));

	ASSERT_EQ(0, munlockall());
	EXPECT_TRUE(eventually(!poolmem_trim(pool) && stats_of(pool).resident_bytes == 128 * KIB));
}

TEST_F(locking, locking_on_fault_fills_nothing)
{
	struct poolmem *pool = open_pool(.budget = 64 * MIB, .flags = variant->flags);
	char *buffer = must_alloc(pool, 4 * MIB);

	if (mlockall(MCL_CURRENT | MCL_ONFAULT)) {
		ASSERT_FALSE(in_test_vm());
		SKIP(return, "mlockall: %m");
	}
	EXPECT_EQ(0, stats_of(pool).resident_bytes);
	touch_pages(buffer, 4 * MIB);
	EXPECT_GE(own_bytes("\nLocked:"), 4 * MIB);
	ASSERT_EQ(0, poolmem_free(pool, buffer) ?: poolmem_trim(pool));
	EXPECT_EQ(4 * MIB, stats_of(pool).resident_bytes);
}

static unsigned int count_mappings(void)
{
	unsigned int count = 0;

	for (const char *at = read_text("/proc/self/maps"); *at; at++)
		count += *at == '\n';
	return count;
}

TEST(mprotect_leaves_no_pieces)
{
	struct poolmem *pool = open_pool();
	const size_t page = getpagesize();
	char *buffer = must_alloc(pool, 64 * page);
	const unsigned int before = count_mappings();

	for (char *guard = buffer + page; guard < buffer + 64 * page; guard += 2 * page) {
		ASSERT_EQ(0, mprotect(guard, page, PROT_NONE));
		ASSERT_EQ(0, mprotect(guard, page, PROT_READ | PROT_WRITE));
	}
	EXPECT_EQ(before, count_mappings());
}

TEST(a_core_dump_has_only_the_buffers_that_ask_for_it)
{
	char folder[] = "/tmp/poolmem-core-XXXXXX";
	struct poolmem *pool = open_pool(.budget = 4 * GIB);
	unsigned int found = 0;
	struct stat core;
	const char *dump;
	pid_t child;
	int status;

	if (!in_test_vm())
		SKIP(return, "the dump would go to this machine's crash handler");
	ASSERT_STREQ("core\n", read_text("/proc/sys/kernel/core_pattern"));
	ASSERT_EQ(0, chdir(mkdtemp(folder)));
	ASSERT_NE(NULL, poolmem_alloc(pool, 512 * MIB));

	child = fork();
	ASSERT_LE(0, child);
	if (!child) {
		char *wanted = must_alloc(pool, 64 * KIB), *other = must_alloc(pool, 64 * KIB);

		fill_pattern(wanted, 64 * KIB, 1);
		fill_pattern(other, 64 * KIB, 2);
		require(!setrlimit(RLIMIT_CORE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }));
		require(!madvise(wanted, 64 * KIB, MADV_DODUMP));
		abort();
	}
	ASSERT_EQ(child, waitpid(child, &status, 0));
	ASSERT_TRUE(WIFSIGNALED(status) && WCOREDUMP(status));

	EXPECT_LE(stats_of(pool).resident_bytes, 2 * MIB);
	ASSERT_EQ(0, stat("core", &core));
	EXPECT_LT(core.st_size, 64 * MIB);
	dump = mmap(NULL, core.st_size, PROT_READ, MAP_PRIVATE, open("core", O_RDONLY), 0);
	ASSERT_NE(MAP_FAILED, dump);
	for (size_t at = 0; at + 64 * KIB <= (size_t)core.st_size; at += 4 * KIB) {
		found += has_pattern(dump + at, 64 * KIB, 1);
		EXPECT_FALSE(has_pattern(dump + at, 64 * KIB, 2));
	}
	EXPECT_EQ(1, found);
	EXPECT_EQ(0, unlink("core") ?: rmdir(folder));
}

TEST_HARNESS_MAIN
