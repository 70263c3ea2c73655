// SPDX-License-Identifier: GPL-2.0-only
/*
 * A client that makes things without end meets a cap or its cgroup, and the others carry on.
 * The caps are lowered to save time, unless DEFAULT_CAPS is set.
 */

#include <sys/param.h>
#include <sys/stat.h>

#include <kselftest_harness.h>

#include "lib/bare_client.h"
#include "lib/budgets.h"
#include "lib/knobs.h"

#define LOW_CAP		40
#define HOG_UID		54321
#define CGROUPS		"/sys/fs/cgroup"
#define CGROUP		CGROUPS "/poolmem-hog"

struct hog {
	int fd, sender, receiver;
	uint64_t parent, child;
	unsigned int made, room;
};

/* Each of these makes some more, and returns how many, or -1. */

static int one_if(bool succeeded)
{
	return succeeded ? 1 : -1;
}

static int make_pool(struct hog *hog __attribute__((unused)))
{
	const int fd = open(POOLMEM_DEVICE, O_RDWR);
	bool succeeded;

	if (fd < 0)
		return -1;
	require(!setresuid(HOG_UID, HOG_UID, 0));
	succeeded = !raw(fd, ATTACH, attach, .budget = MIB);
	require(!setresuid(0, 0, 0));
	return one_if(succeeded);
}

static int make_client(struct hog *hog)
{
	return one_if(raw(hog->fd, INVITE, invite) >= 0);
}

/* An account lives on in a buffer that its client passed on. */
static int make_account(struct hog *hog)
{
	const int guest = raw(hog->fd, INVITE, invite, .limit = KIB);
	struct poolmem_ioc_message message = {};
	struct poolmem_ioc_alloc alloc = { sizeof(alloc), .bytes = 16 };

	if (guest < 0 || ioctl(guest, POOLMEM_IOC_ALLOC, &alloc))
		return -1;
	message.offset = alloc.offset;
	bare(guest, SEND, transfer, .channel = hog->sender, .messages = (uintptr_t)&message,
	     .count = 1);
	close(guest);
	return raw(hog->fd, RECV, transfer, .channel = hog->receiver,
		   .messages = (uintptr_t)&message, .count = 1);
}

static int make_channel(struct hog *hog)
{
	return one_if(raw(hog->fd, CHANNEL, channel) >= 0);
}

static int make_link(struct hog *hog)
{
	return one_if(!raw(hog->fd, LINK, link, .parent = hog->parent, .child = hog->child));
}

static int make_cache(struct hog *hog)
{
	return one_if(raw(hog->fd, CACHE_CREATE, cache, .cache = hog->made + 1) >= 0);
}

static int make_buffers(struct hog *hog)
{
	static uint64_t offsets[POOLMEM_MAX_BATCH];
	const int count = hog->room - hog->made > ARRAY_SIZE(offsets) ? ARRAY_SIZE(offsets) : 1;

	return raw(hog->fd, ALLOC, alloc, .bytes = 16, .count = count,
		   .offsets = (uintptr_t)offsets) ?: count;
}

FIXTURE(hog) {
	struct poolmem *pool;
	struct hog *hog;	/* shared with the process that plays it */
	int ends[2];
};

FIXTURE_VARIANT(hog) {
	const char *cap;
	int (*make)(struct hog *hog);
	unsigned int made_by_fixture;
};

FIXTURE_VARIANT_ADD(hog, pools) { MODULE_KNOB("max_pools"), make_pool, 0 };
FIXTURE_VARIANT_ADD(hog, clients) { MODULE_KNOB("max_clients"), make_client, 2 };
FIXTURE_VARIANT_ADD(hog, accounts) { MODULE_KNOB("max_accounts"), make_account, 1 };
FIXTURE_VARIANT_ADD(hog, channels) { MODULE_KNOB("max_channels"), make_channel, 2 };
FIXTURE_VARIANT_ADD(hog, links) { MODULE_KNOB("max_links"), make_link, 0 };
FIXTURE_VARIANT_ADD(hog, caches) { MODULE_KNOB("max_caches"), make_cache, 0 };
FIXTURE_VARIANT_ADD(hog, references) { MODULE_KNOB("max_references"), make_buffers, 2 };

FIXTURE_SETUP(hog)
{
	if (!in_test_vm())
		SKIP(return, "it changes the module's parameters and makes a cgroup");

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 8192, 8192 }));
	self->pool = open_pool(.budget = GIB);
	ASSERT_EQ(0, poolmem_channel_pair(self->pool, self->ends, 0, NULL));
	self->hog = mmap(NULL, sizeof(*self->hog), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, self->hog);
	self->hog->room = number_after("", read_text("%s", variant->cap)) - variant->made_by_fixture;
}

static bool hog_has_gone(struct poolmem *pool)
{
	const struct poolmem_stats stats = stats_of(pool);

	return stats.clients == 1 && stats.channels == 1 && !stats.used_bytes && !stats.links;
}

FIXTURE_TEARDOWN(hog)
{
	if (!in_test_vm())
		return;

	knobs_restore();
	EXPECT_TRUE(eventually(hog_has_gone(self->pool)));
	EXPECT_TRUE(books_are_right(self->pool));
}

static void prepare(struct hog *hog, struct poolmem *pool)
{
	hog->fd = poolmem_fd(pool);
	hog->parent = bare_alloc(hog->fd, 16);
	hog->child = bare_alloc(hog->fd, 16);
	hog->receiver = raw(hog->fd, CHANNEL, channel, .name = "hog");
	hog->sender = raw(hog->fd, CHANNEL, channel, .name = "hog", .flags = POOLMEM_END_SEND);
}

/* Returns the error that stopped it. */
static int gorge(struct hog *hog, int (*make)(struct hog *hog))
{
	int count;

	while ((count = make(hog)) > 0)
		hog->made += count;
	return errno;
}

static bool others_carry_on(const FIXTURE_DATA(hog) * self)
{
	struct poolmem *other_pool = open_pool(.budget = MIB);

	must_alloc(other_pool, 100);
	poolmem_close(other_pool);
	send_buffer(self->pool, self->ends[1], must_alloc(self->pool, 100));
	return !poolmem_free(self->pool, receive_buffer(self->pool, self->ends[0]));
}

TEST_F_TIMEOUT(hog, meets_its_cap, 600)
{
	pid_t child;

	if (!getenv("DEFAULT_CAPS")) {
		knob_set_number(variant->cap, LOW_CAP);
		self->hog->room = LOW_CAP - variant->made_by_fixture;
	}
	child = fork_tied();
	if (!child) {
		prepare(self->hog, self->pool);
		require(gorge(self->hog, variant->make) == ENOSPC);
		raise(SIGSTOP);
	}
	ASSERT_TRUE(has_stopped(child));
	EXPECT_EQ(self->hog->room, self->hog->made);
	EXPECT_TRUE(others_carry_on(self));
	kill_and_wait(child);
}

TEST_F_TIMEOUT(hog, meets_its_cgroup, 300)
{
	const bool had_controller = strstr(read_text(CGROUPS "/cgroup.subtree_control"), "memory");
	pid_t child;
	int status;

	ASSERT_EQ(0, write_text("+memory", CGROUPS "/cgroup.subtree_control"));
	ASSERT_EQ(0, mkdir(CGROUP, 0755));
	ASSERT_EQ(0, write_text("1M", CGROUP "/memory.max"));
	child = fork_tied();
	if (!child) {
		prepare(self->hog, self->pool);
		require(!write_text("0", CGROUP "/cgroup.procs"));
		_exit(gorge(self->hog, variant->make));
	}
	EXPECT_TRUE(others_carry_on(self));

	status = wait_for(child);
	EXPECT_TRUE(status == ENOMEM || status == 128 + SIGKILL) TH_LOG("status %d", status);
	EXPECT_GT(self->hog->made, 0);
	EXPECT_GT(number_after("\nmax ", read_text(CGROUP "/memory.events")), 0);
	EXPECT_TRUE(others_carry_on(self));
	EXPECT_TRUE(eventually(!rmdir(CGROUP)));
	if (!had_controller)
		EXPECT_EQ(0, write_text("-memory", CGROUPS "/cgroup.subtree_control"));
}

TEST(accounts_nest_only_so_deep)
{
	int fd = bare_attach(.budget = MIB), depth = 1, inner;

	for (; (inner = raw(fd, INVITE, invite, .limit = MIB)) >= 0; fd = inner)
		ASSERT_GT(POOLMEM_MAX_NESTING, depth++);
	EXPECT_EQ(ENOSPC, errno);
	EXPECT_EQ(POOLMEM_MAX_NESTING, depth);
	bare_alloc(fd, 16);
}

FIXTURE(hoard) {
};

FIXTURE_SETUP(hoard)
{
	if (!in_test_vm())
		SKIP(return, "it changes the module's parameters");
}

FIXTURE_TEARDOWN(hoard)
{
	knobs_restore();
}

static uint64_t most_cached(unsigned int cache_mib, unsigned int depot_mib)
{
	struct poolmem *pool = open_pool(.budget = 4 * GIB);
	void *buffers[512];
	uint64_t most = 0;

	knob_set_number(MODULE_KNOB("cache_mib"), cache_mib);
	knob_set_number(MODULE_KNOB("depot_mib"), depot_mib);
	for (int pass = 0; pass < 8; pass++) {
		for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
			buffers[i] = must_alloc(pool, 64 * KIB);
		for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
			require(!poolmem_free(pool, buffers[i]));
		most = MAX(most, stats_of(pool).cached_bytes);
	}
	poolmem_close(pool);
	return most;
}

TEST_F(hoard, caches_and_depots_keep_to_their_sizes)
{
	EXPECT_EQ(0, most_cached(0, 32));
	EXPECT_GE(MIB, most_cached(1, 0));
	EXPECT_GE(5 * MIB, most_cached(1, 4));
	EXPECT_LT(5 * MIB, most_cached(32, 32));
}

TEST_HARNESS_MAIN
