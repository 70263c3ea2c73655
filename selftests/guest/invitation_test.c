// SPDX-License-Identifier: GPL-2.0-only
/* An invitation is good for one acceptance, after which its copies keep nothing alive. */

#include <poll.h>
#include <sys/epoll.h>

#include <kselftest_harness.h>

#include "lib/remains.h"
#include "lib/sharing.h"

#define BUDGET	(8 * MIB)

FIXTURE(invitation) {
	struct poolmem *pool;
	int fd;
};

FIXTURE_SETUP(invitation)
{
	const struct poolmem_invite_options terms = { .guarantee = MIB };

	self->pool = open_pool(.budget = BUDGET);
	self->fd = poolmem_invite(self->pool, O_RDWR, &terms);
	ASSERT_LE(0, self->fd);
}

FIXTURE_TEARDOWN(invitation)
{
}

static int accept_error(int invitation)
{
	return null_error_of(poolmem_accept(invitation, NULL));
}

TEST_F(invitation, is_accepted_by_one_of_many)
{
	unsigned int accepted = 0;
	pid_t workers[6];
	int start[2];
	char byte;

	ASSERT_EQ(0, pipe(start));
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		workers[i] = spawn((require(read(start[0], &byte, 1) == 1),
				    _exit(accept_error(self->fd))));
	ASSERT_EQ(ARRAY_SIZE(workers), write(start[1], "123456", ARRAY_SIZE(workers)));

	for (size_t i = 0; i < ARRAY_SIZE(workers); i++) {
		const int error = wait_for(workers[i]);

		EXPECT_TRUE(!error || error == EALREADY);
		accepted += !error;
	}
	EXPECT_EQ(1, accepted);
}

static void accept_and_crash(int invitation)
{
	struct poolmem *guest = poolmem_accept(invitation, NULL);

	require(guest && must_alloc(guest, 4 * MIB));
	raise(SIGKILL);
}

TEST_F(invitation, copies_keep_no_buffer_guarantee_or_pool)
{
	const pid_t sibling = spawn((poolmem_close(self->pool), pause()));
	const uint64_t id = pool_id(self->pool);
	const int observer = bare_open();

	ASSERT_EQ(128 + SIGKILL, status_of(accept_and_crash(self->fd)));
	EXPECT_TRUE(eventually(has_only_one_client(poolmem_fd(self->pool))));
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET));

	poolmem_close(self->pool);
	EXPECT_NE(0, error_of(raw(observer, STATS, stats,
				  .target = { .kind = POOLMEM_TARGET_ID, .value = id })));
	kill_and_wait(sibling);
}

TEST_F(invitation, becomes_the_handles_descriptor)
{
	const int copy = dup(self->fd);
	struct poolmem *guest;

	ASSERT_EQ(0, fcntl(self->fd, F_SETFD, 0));
	guest = poolmem_accept(self->fd, NULL);
	ASSERT_NE(NULL, guest);
	EXPECT_EQ(self->fd, poolmem_fd(guest));
	EXPECT_EQ(FD_CLOEXEC, fcntl(self->fd, F_GETFD));

	EXPECT_EQ(EALREADY, accept_error(self->fd));
	EXPECT_EQ(EALREADY, status_of(_exit(accept_error(self->fd))));
	EXPECT_EQ(EALREADY, accept_error(copy));
	EXPECT_EQ(EALREADY, error_of(raw(copy, ALLOC, alloc, .bytes = 1)));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 4096, PROT_READ, MAP_SHARED, copy, 0));
	EXPECT_EQ(EALREADY, errno);
	EXPECT_EQ(0, close(copy));
	EXPECT_NE(NULL, poolmem_alloc(guest, 1));

	poolmem_close(guest);
	EXPECT_EQ(EBADF, error_of(fcntl(self->fd, F_GETFD)));
	EXPECT_EQ(1, stats_of(self->pool).clients);
}

static void fail_to_accept(int invitation, int resource, int error)
{
	const struct poolmem_options options = { .label = "refused" };

	require(!setrlimit(resource, &(struct rlimit){}));
	require(null_error_of(poolmem_accept(invitation, &options)) == error);
	require(!raw(invitation, INFO, info));
}

TEST_F(invitation, survives_a_failed_acceptance)
{
	struct poolmem_client_record *clients;
	size_t length;

	EXPECT_EQ(0, status_of(fail_to_accept(self->fd, RLIMIT_NOFILE, EMFILE)));
	EXPECT_EQ(0, status_of(fail_to_accept(self->fd, RLIMIT_AS, ENOMEM)));
	EXPECT_EQ(EINVAL, error_of(raw(self->fd, ACCEPT, plain, .flags = 1)));

	clients = poolmem_report(self->pool, 1 << POOLMEM_RECORD_CLIENT, &length);
	ASSERT_NE(NULL, clients);
	EXPECT_EQ(getpid(), clients[1].owner.pid);
	EXPECT_STREQ("", clients[1].owner.label);
	EXPECT_EQ(0, accept_error(self->fd));
}

/* As programs of release 0.1.0 use it. */
TEST_F(invitation, is_its_client_until_it_is_accepted)
{
	const uint64_t offset = bare_alloc(self->fd, 2 * MIB);
	struct epoll_event event = { .events = EPOLLOUT };
	const int epoll = epoll_create1(0);
	int client;

	fill_pattern(bare_map_all(self->fd) + offset, KIB, 1);
	EXPECT_TRUE(has_pattern(poolmem_address(self->pool, offset), KIB, 1));

	ASSERT_EQ(0, poolmem_reserve(self->pool, BUDGET - 2 * MIB, 0));
	bare(self->fd, WATCH, bytes, .bytes = MIB);
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, self->fd, &event));
	EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 0));
	ASSERT_EQ(0, poolmem_unreserve(self->pool, MIB));
	EXPECT_EQ(1, epoll_wait(epoll, &event, 1, 0));

	client = raw(self->fd, ACCEPT, plain);
	EXPECT_EQ(2 * MIB, bare(client, QUERY, buffer, .offset = offset).usable);
	ASSERT_EQ(0, close(client));
	EXPECT_EQ(0, stats_of(self->pool).used_bytes);
	EXPECT_EQ(1, epoll_wait(epoll, &event, 1, 0));
	EXPECT_EQ(EPOLLHUP, event.events);
}

TEST_F(invitation, is_not_needed_to_make_a_handle_of_a_client)
{
	const int client = bare_attach(.budget = MIB);

	EXPECT_EQ(EISCONN, error_of(raw(client, ACCEPT, plain)));
	EXPECT_EQ(0, accept_error(client));
	EXPECT_EQ(0, accept_error(raw(self->fd, FORK, plain)));
}

TEST_HARNESS_MAIN
