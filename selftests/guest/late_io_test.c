// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client is killed with an io_uring direct read in flight.
 *
 * The disk is a dm-delay device that would take longer than the test may.
 * Suspending it lets the read through, so no step depends on the machine's speed.
 */

#include <liburing.h>

#include <kselftest_harness.h>

#include "lib/fixed_buffer.h"
#include "lib/knobs.h"
#include "lib/sharing.h"

#define DISK		"poolmem-slow"
#define DISK_PATH	"/dev/mapper/" DISK
#define DISK_TAG	1000
#define HEIRS_BYTES	(6 * MIB)

FIXTURE(late_read) {};

FIXTURE_VARIANT(late_read) {
	size_t size;
	bool is_linked;
};

FIXTURE_VARIANT_ADD(late_read, slab_slot) { 4 * KIB, false };
FIXTURE_VARIANT_ADD(late_read, run) { 640 * KIB, false };
FIXTURE_VARIANT_ADD(late_read, linked_child) { 640 * KIB, true };

static void run(const char *command)
{
	require(!system(command));
}

FIXTURE_SETUP(late_read)
{
	void *data = malloc(MIB);
	int backing;

	if (!in_test_vm())
		SKIP(return, "it sets up block devices, so only in the guest");
	if (access("/dev/ram0", F_OK))
		run("modprobe -a brd dm-delay");
	backing = open("/dev/ram0", O_WRONLY | O_SYNC);
	fill_pattern(data, MIB, DISK_TAG);
	ASSERT_EQ(MIB, write(backing, data, MIB));
	close(backing);
	free(data);

	setenv("DM_DISABLE_UDEV", "1", 1);
	run("dmsetup create " DISK " --table '0 2048 delay /dev/ram0 0 100000'");
}

FIXTURE_TEARDOWN(late_read)
{
	knobs_restore();
	run("dmsetup remove --retry " DISK);
}

static unsigned int reads_in_flight(void)
{
	FILE *status = popen("dmsetup status " DISK, "r");
	unsigned int reads;

	require(status && fscanf(status, "%*u %*u delay %u", &reads) == 1 && !pclose(status));
	return reads;
}

/* If linked, the buffer ends up with no holder but a parent in another 2 MiB page. */
static void start_reading(struct poolmem *pool, size_t size, bool is_linked)
{
	void *buffer = must_alloc(pool, size);
	struct io_uring ring;

	if (is_linked) {
		void *parent = poolmem_aligned_alloc(pool, 2 * MIB, 2 * MIB);

		require(parent && !poolmem_link(pool, parent, buffer));
		require(poolmem_free_batch(pool, &buffer, 1) == 1);
	}
	require(!io_uring_queue_init(1, &ring, 0));
	io_uring_prep_read(io_uring_get_sqe(&ring), open(DISK_PATH, O_RDONLY | O_DIRECT), buffer,
			   size, 0);
	require(io_uring_submit(&ring) == 1);
	pause();
}

/* Returns how many buffers that were allocated after the kill got the disk's data. */
static unsigned int count_spoiled_heirs(struct __test_metadata *_metadata, struct poolmem *pool,
					const FIXTURE_VARIANT(late_read) * variant, int patience_s)
{
	const size_t size = variant->size, count = HEIRS_BYTES / size;
	const pid_t victim = spawn(start_reading(pool, size, variant->is_linked));
	struct poolmem_message *heirs = calloc(count, sizeof(*heirs));
	unsigned int spoiled = 0;

	EXPECT_TRUE(eventually(reads_in_flight()));
	kill_and_wait(victim);
	ASSERT_TRUE(eventually(stats_of(pool).clients == 1));
	/* The kernel's worker gets time to let go of the buffer too early. */
	eventually_within(patience_s, !stats_of(pool).used_bytes);
	ASSERT_EQ(0, poolmem_trim(pool));
	for (size_t i = 0; i < count; i++)
		heirs[i] = make_message(pool, size, i);

	run("dmsetup suspend --nolockfs " DISK);

	for (size_t i = 0; i < count; i++) {
		spoiled += !is_intact(heirs[i]);
		ASSERT_TRUE(is_intact(heirs[i]) || has_pattern(heirs[i].buffer, size, DISK_TAG));
		ASSERT_EQ(0, poolmem_free(pool, heirs[i].buffer));
	}
	free(heirs);
	return spoiled;
}

TEST_F_TIMEOUT(late_read, never_reaches_the_next_owner, 90)
{
	struct poolmem *pool = open_pool(.budget = 64 * MIB, .arenas = 1);

	EXPECT_EQ(0, count_spoiled_heirs(_metadata, pool, variant, 1));
	EXPECT_TRUE(ends_up_empty(pool));
	EXPECT_EQ(0, stats_of(pool).held_back_bytes);
}

/* The control: it shows that the test above can fail. */
TEST_F_TIMEOUT(late_read, does_reach_it_without_the_hold_back, 90)
{
	struct poolmem *pool = open_pool(.budget = 64 * MIB, .arenas = 1);

	knob_set_number(MODULE_KNOB("hold_back_ms"), 0);
	EXPECT_EQ(1, count_spoiled_heirs(_metadata, pool, variant, 25));
}

/* Every fork closes with a busy buffer. None may be kept for good, or keep a place. */
TEST(a_stream_of_closes_does_not_put_off_the_reaper)
{
	struct poolmem *pool = open_pool(.flags = POOLMEM_NO_CACHE);
	struct io_uring ring;
	size_t length, clients, forks = 0;

	if (!in_test_vm())
		SKIP(return, "it changes module parameters, so only in the guest");
	knob_set_number(MODULE_KNOB("hold_back_ms"), 1200);
	knob_set_number(MODULE_KNOB("max_clients"), 2);
	register_fixed(&ring, must_alloc(pool, MIB), MIB);

	EXPECT_TRUE(eventually(({
		require(!close(raw(poolmem_fd(pool), FORK, plain)));
		free(poolmem_report(pool, 1 << POOLMEM_RECORD_CLIENT, &length));
		clients = length / sizeof(struct poolmem_client_record);
		++forks > clients && clients > 2;
	})));
	knobs_restore();
}

TEST_HARNESS_MAIN
