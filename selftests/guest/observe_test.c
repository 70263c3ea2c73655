// SPDX-License-Identifier: GPL-2.0-only
/* Looking at a pool from outside: targets, the list, fdinfo and the reclaimed counters. */

#include <kselftest_harness.h>

#include "lib/bare_client.h"
#include "lib/sharing.h"

#define NOBODY		65534
#define BY(how, what)	((struct poolmem_target){ .kind = POOLMEM_TARGET_##how, .value = (what) })

FIXTURE(observe) {
	struct place place;
	struct poolmem *pool;
	int observer, key;
};

FIXTURE_SETUP(observe)
{
	make_place(&self->place);
	self->pool = open_pool_at(self->place.path,
				  &(struct poolmem_options){ .flags = POOLMEM_NO_TRIM });
	self->observer = bare_open();
	self->key = open(self->place.path, O_RDONLY);
}

FIXTURE_TEARDOWN(observe)
{
	poolmem_close(self->pool);
	remove_place(&self->place);
}

/* The errno that both STATS and REPORT give. */
static int error_for(int fd, struct poolmem_target target)
{
	const int error = error_of(raw(fd, STATS, stats, .target = target));

	require(error == error_of(raw(fd, REPORT, report, .types = KERNEL_RECORDS,
				      .target = target)));
	return error;
}

static size_t take_report(int fd, int key, void *records, size_t capacity)
{
	return bare(fd, REPORT, report, .types = KERNEL_RECORDS, .target = BY(KEY, key),
		    .records = (uintptr_t)records, .capacity = capacity).length;
}

static bool is_listed(int fd, uint64_t id)
{
	const size_t capacity = bare(fd, LIST, report).length + MIB;
	struct poolmem_pool_record *pools = malloc(capacity);
	size_t count = bare(fd, LIST, report, .records = (uintptr_t)pools,
			    .capacity = capacity).length / sizeof(*pools);

	while (count && pools[count - 1].id != id)
		count--;
	free(pools);
	return count;
}

TEST_F(observe, bad_targets)
{
	const int fd = self->observer;
	const int stranger = open(self->place.folder, O_TMPFILE | O_RDWR, 0600);
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(0, error_for(fd, BY(KEY, self->key)));
	EXPECT_EQ(ENOTCONN, error_for(fd, BY(OWN, 0)));
	EXPECT_EQ(EINVAL, error_for(fd, BY(OWN, 1)));
	EXPECT_EQ(EINVAL, error_for(fd, (struct poolmem_target){ .kind = 3 }));
	EXPECT_EQ(EBADF, error_for(fd, BY(KEY, 9999)));
	EXPECT_EQ(EBADF, error_for(fd, BY(KEY, 4 * GIB + self->key)));
	EXPECT_EQ(EISDIR, error_for(fd, BY(KEY, open(self->place.folder, O_RDONLY))));
	EXPECT_EQ(ENODEV, error_for(fd, BY(KEY, ends[0])));
	EXPECT_EQ(EACCES, error_for(fd, BY(KEY, open(self->place.path, O_WRONLY))));
	EXPECT_EQ(ENOENT, error_for(fd, BY(KEY, stranger)));
	EXPECT_EQ(EACCES, error_of(raw(fd, TRIM, trim, .target = BY(KEY, self->key))));
	EXPECT_EQ(EINVAL, error_of(raw(fd, LIST, report, .target = BY(KEY, self->key))));
	EXPECT_EQ(EINVAL, error_of(raw(fd, REPORT, report, .types = 1U << POOLMEM_RECORD_TYPES,
				       .target = BY(KEY, self->key))));
	EXPECT_EQ(EOPNOTSUPP, error_of(raw(fd, REPORT, report, .types = 1U << POOLMEM_RECORD_NODE,
					   .target = BY(KEY, self->key))));
	EXPECT_EQ(EOPNOTSUPP, error_of(raw(fd, REPORT, report, .types = 1U << POOLMEM_RECORD_EDGE,
					   .target = BY(KEY, self->key))));
}

static void look_as_nobody(int fd, uint64_t id, bool is_readable)
{
	require(!setgid(NOBODY) && !setuid(NOBODY));
	require(error_for(fd, BY(ID, id)) == EPERM);
	require(error_of(raw(fd, TRIM, trim, .target = BY(ID, id))) == EPERM);
	require(is_listed(fd, id) == is_readable);
}

TEST_F(observe, only_root_sees_every_pool)
{
	const uint64_t named = pool_id(self->pool), anonymous = pool_id(open_pool());
	const int fd = self->observer;

	if (geteuid())
		SKIP(return, "it needs root");
	EXPECT_TRUE(is_listed(fd, named) && is_listed(fd, anonymous));
	EXPECT_EQ(0, error_for(fd, BY(ID, anonymous)));
	EXPECT_EQ(ENOENT, error_for(fd, BY(ID, 0)));
	EXPECT_EQ(ENOENT, error_for(fd, BY(ID, 4 * GIB + named)));

	EXPECT_EQ(0, status_of(look_as_nobody(fd, anonymous, false)));
	EXPECT_EQ(0, status_of(look_as_nobody(fd, named, false)));
	ASSERT_EQ(0, chmod(self->place.path, 0644));
	EXPECT_EQ(0, status_of(look_as_nobody(fd, named, true)));
	ASSERT_EQ(0, chmod(self->place.folder, 0700));
	EXPECT_EQ(0, status_of(look_as_nobody(fd, named, false)));
}

static void look_at_own_pools(int fd)
{
	int host, guest;
	uint64_t own;

	host = bare_open();
	require(!setgid(NOBODY) && !setuid(NOBODY));
	bare(host, ATTACH, attach);
	own = bare(host, INFO, info).pool;
	require(is_listed(fd, own) && !error_for(fd, BY(ID, own)));
	require(error_for(fd, BY(ID, own + 1)) == EPERM);

	guest = raw(host, INVITE, invite);
	require(error_for(raw(guest, FORK, plain), BY(ID, own)) == EPERM);
	guest = raw(guest, ACCEPT, plain);
	require(!is_listed(guest, own) && error_for(guest, BY(ID, own)) == EPERM);
}

TEST_F(observe, a_user_reaches_own_anonymous_pools_but_not_as_a_guest)
{
	if (geteuid())
		SKIP(return, "it needs root");
	EXPECT_EQ(0, status_of(look_at_own_pools(self->observer)));
}

TEST_F(observe, a_report_is_written_whole_or_not_at_all)
{
	static char records[64 * KIB];
	const size_t length = take_report(self->observer, self->key, NULL, 0);

	EXPECT_EQ(length, take_report(self->observer, self->key, records, length - 1));
	EXPECT_TRUE(is_all_zero(records, sizeof(records)));
	EXPECT_EQ(length, take_report(self->observer, self->key, records, length));
	EXPECT_EQ(pool_id(self->pool), ((struct poolmem_pool_record *)records)->id);
	EXPECT_TRUE(is_all_zero(records + length, sizeof(records) - length));
	EXPECT_EQ(EFAULT, error_of(raw(self->observer, REPORT, report, .types = KERNEL_RECORDS,
				       .target = BY(KEY, self->key), .capacity = length)));
}

TEST_F(observe, observing_changes_nothing)
{
	static char first[64 * KIB], later[64 * KIB];
	const int end = open_end(self->pool, "queue", O_WRONLY);
	const struct poolmem_pool_record *pool = (void *)first;

	send_new(self->pool, end, MIB, 0);
	ASSERT_EQ(0, poolmem_link(self->pool, must_alloc(self->pool, 64),
				  must_alloc(self->pool, 20 * MIB)));

	churn(self->pool, KIB);
	ASSERT_GE(sizeof(first), take_report(self->observer, self->key, first, sizeof(first)));
	for (int i = 0; i < 3; i++) {
		bare(self->observer, STATS, stats, .target = BY(KEY, self->key));
		ASSERT_TRUE(is_listed(self->observer, pool->id));
		read_text("/proc/self/fdinfo/%d", poolmem_fd(self->pool));
		read_text(DEBUGFS "/%ju/holders", (uintmax_t)pool->id);
		take_report(self->observer, self->key, later, sizeof(later));
		EXPECT_EQ(0, memcmp(first, later, sizeof(first)));
	}
	EXPECT_LT(0, pool->totals.cached_bytes);
	EXPECT_EQ(1, pool->totals.clients);
	EXPECT_EQ(0, bare(self->observer, INFO, info).pool);
}

static uint64_t total_of(int fd, const char *key)
{
	const char *line = strstr(read_text("/proc/self/fdinfo/%d", fd), key);

	return line ? strtoull(strchr(line, ':') + 1, NULL, 10) : UINT64_MAX;
}

TEST_F(observe, fdinfo_has_the_totals_of_its_client)
{
	const int fd = poolmem_fd(self->pool);
	const int guest = raw(fd, INVITE, invite, .limit = 8 * MIB);

	bare_alloc(guest, MIB);
	bare_alloc(guest, 64);
	bare(guest, RESERVE, bytes, .bytes = 500);
	EXPECT_EQ(pool_id(self->pool), total_of(guest, "poolmem-pool"));
	EXPECT_EQ(2, total_of(guest, "poolmem-client"));
	EXPECT_EQ(2, total_of(guest, "poolmem-account"));
	EXPECT_EQ(2, total_of(guest, "poolmem-held-buffers"));
	EXPECT_EQ(MIB + 64, total_of(guest, "poolmem-held-bytes"));
	EXPECT_EQ(0, total_of(guest, "poolmem-cached-bytes"));
	EXPECT_EQ(500, total_of(guest, "poolmem-reserved-bytes"));
	EXPECT_EQ(MIB + 564, total_of(guest, "poolmem-charged-bytes"));

	must_alloc(self->pool, KIB);
	EXPECT_TRUE(eventually((churn(self->pool, KIB), total_of(fd, "poolmem-cached-bytes"))));
	EXPECT_EQ(KIB, total_of(fd, "poolmem-held-bytes"));
	EXPECT_EQ(UINT64_MAX, total_of(self->observer, "poolmem-"));
}

/* It forgets three buffers, one of them linked. The sent and the cached ones are no leak. */
static void leak_and_exit(const char *path)
{
	struct poolmem *pool = join(path, O_RDWR);
	void *child = must_alloc(pool, 4 * KIB);

	require(!poolmem_link(pool, must_alloc(pool, 64), child) && !poolmem_free(pool, child));
	must_alloc(pool, MIB);
	send_new(pool, open_end(pool, "queue", O_WRONLY), 8 * KIB, 0);
	churn(pool, KIB);
}

static void tidy_and_exit(const char *path)
{
	struct poolmem *pool = join(path, O_RDWR);

	/* This free is still on the return ring when the process ends. */
	consume(pool, open_end(pool, "queue", O_RDONLY));
	churn(pool, KIB);
}

TEST_F(observe, only_what_was_never_freed_counts_as_reclaimed)
{
	open_end(self->pool, "queue", O_RDONLY);
	ASSERT_EQ(0, status_of(leak_and_exit(self->place.path)));
	ASSERT_EQ(0, status_of(tidy_and_exit(self->place.path)));
	ASSERT_TRUE(ends_up_empty(self->pool));
	must_alloc(self->pool, KIB);
	ASSERT_EQ(0, poolmem_free_all(self->pool));
	EXPECT_EQ(3, stats_of(self->pool).reclaimed_buffers);
	EXPECT_EQ(MIB + 4 * KIB + 64, stats_of(self->pool).reclaimed_bytes);
}

/* More references than the kernel has room for at first, and all under one lock. */
TEST(a_parent_with_many_children_is_reported_whole)
{
	struct poolmem *pool = open_pool();
	void *parent = poolmem_alloc(pool, KIB);
	const struct poolmem_node_record *nodes;
	const size_t children = 5000;
	size_t length;

	for (size_t i = 0; i < children; i++) {
		void *child = poolmem_alloc(pool, KIB);

		require(!poolmem_link(pool, parent, child) && !poolmem_free(pool, child));
	}
	nodes = poolmem_report(pool, 1 << POOLMEM_RECORD_NODE, &length);
	ASSERT_EQ((children + 2) * sizeof(*nodes), length);
	EXPECT_EQ(KIB, nodes[0].shallow_bytes);
	EXPECT_EQ((children + 1) * KIB, nodes[0].retained_bytes);
}

TEST(a_label_can_be_changed)
{
	struct poolmem *pool = open_pool(.label = "first");
	const struct poolmem_client_record *client;
	char too_long[POOLMEM_LABEL_SIZE + 1] = {};
	size_t length;

	memset(too_long, 'x', POOLMEM_LABEL_SIZE);
	ASSERT_EQ(0, poolmem_set_label(pool, "second"));
	EXPECT_EQ(ENAMETOOLONG, error_of(poolmem_set_label(pool, too_long)));
	client = poolmem_report(pool, 1 << POOLMEM_RECORD_CLIENT, &length);
	EXPECT_STREQ("second", client->owner.label);
}

TEST_HARNESS_MAIN
