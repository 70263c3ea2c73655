// SPDX-License-Identifier: GPL-2.0-only
/* Request and reply. A reply's tag is that of its request, plus one. */

#include <kselftest_harness.h>

#include "lib/events.h"
#include "lib/sharing.h"

#define NAME	"adder"
#define SIZE	256

/* The two sides have handles of their own, which children do not inherit. */
FIXTURE(service) {
	struct place place;
	struct poolmem *client, *server;
	struct poolmem_caller *caller;
	struct poolmem_service *service;
};

FIXTURE_VARIANT(service) {
	bool has_lanes;
};

FIXTURE_VARIANT_ADD(service, ioctl) { false };
FIXTURE_VARIANT_ADD(service, lane) { true };

static struct poolmem_caller *open_caller(struct poolmem *pool)
{
	struct poolmem_caller *caller = poolmem_caller_open(pool, NAME, NULL);

	require(caller);
	return caller;
}

static struct poolmem_service *open_service(struct poolmem *pool)
{
	struct poolmem_service *service = poolmem_service_open(pool, NAME, "sum/1");

	require(service);
	return service;
}

/* A read-only client's requests have no buffer. */
static struct poolmem_message make_request(struct poolmem *pool, uint64_t tag)
{
	return poolmem_is_writable(pool) ? make_message(pool, SIZE, tag) :
					   (struct poolmem_message){ .tag = tag };
}

static int start_call(struct poolmem *pool, struct poolmem_caller *caller, uint64_t tag)
{
	const struct poolmem_message request = make_request(pool, tag);
	const int fd = poolmem_call_start(caller, &request, 0);

	require(fd >= 0);
	return fd;
}

static void check_reply(struct poolmem *pool, struct poolmem_message reply, uint64_t tag)
{
	require(reply.tag == tag + 1 && reply.length == SIZE);
	check_and_free(pool, reply);
}

static void finish_call(struct poolmem *pool, struct poolmem_caller *caller, uint64_t tag)
{
	struct poolmem_message reply;

	require(!poolmem_call_finish(caller, &reply, 0));
	check_reply(pool, reply, tag);
}

static struct poolmem_service_request next_request(struct poolmem_service *service)
{
	struct poolmem_service_request request;

	require(!poolmem_service_next(service, &request, FOR_EVER));
	return request;
}

static void answer(struct poolmem *pool, struct poolmem_service *service,
		   struct poolmem_service_request request)
{
	const struct poolmem_message reply = make_message(pool, SIZE, request.message.tag + 1);

	check_and_free(pool, request.message);
	require(!poolmem_service_reply(service, request.caller, &reply, 0));
}

static void exchange(struct _test_data_service *self, unsigned int count)
{
	while (count--) {
		start_call(self->client, self->caller, count);
		answer(self->server, self->service, next_request(self->service));
		finish_call(self->client, self->caller, count);
	}
}

static int next_error(struct poolmem_service *service, int timeout_ms)
{
	struct poolmem_service_request request;

	return error_of(poolmem_service_next(service, &request, timeout_ms));
}

static int finish_error(struct poolmem_caller *caller, int timeout_ms)
{
	struct poolmem_message reply;

	return error_of(poolmem_call_finish(caller, &reply, timeout_ms));
}

FIXTURE_SETUP(service)
{
	const struct poolmem_options options = {
		.budget = 16 * MIB,
		.flags = POOLMEM_NO_TRIM | POOLMEM_NO_INHERIT |
			 (variant->has_lanes ? 0 : POOLMEM_NO_CACHE),
	};

	make_place(&self->place);
	self->client = open_pool_at(self->place.path, &options);
	self->server = open_pool_at(self->place.path, &options);
	self->caller = open_caller(self->client);
	self->service = open_service(self->server);
	exchange(self, variant->has_lanes ? 200 : 1);
	ASSERT_EQ(2 * variant->has_lanes, stats_of(self->client).lanes);
}

FIXTURE_TEARDOWN(service)
{
	poolmem_caller_close(self->caller);
	poolmem_service_close(self->service);
	EXPECT_TRUE(ends_up_empty(self->client));
	EXPECT_TRUE(eventually(!stats_of(self->client).channels));
	remove_place(&self->place);
}

static void stop_serving(struct _test_data_service *self)
{
	poolmem_service_close(self->service);
	self->service = NULL;
}

TEST_F(service, only_lanes_make_no_ioctls)
{
	const uint64_t first = stats_of(self->client).ioctls;
	const struct poolmem_stats before = stats_of(self->client);

	exchange(self, 1000);
	EXPECT_EQ(variant->has_lanes,
		  stats_of(self->client).ioctls - before.ioctls == before.ioctls - first);
	EXPECT_EQ(variant->has_lanes ? 2000 : 0,
		  stats_of(self->client).lane_messages - before.lane_messages);
}

TEST_F(service, replies_find_their_callers_in_any_order)
{
	struct poolmem_service_request requests[10];
	struct poolmem_caller *callers[10];
	struct poolmem *pools[10];

	for (int i = 0; i < 10; i++) {
		pools[i] = i % 2 ? reader_of(self->client) : self->client;
		callers[i] = i ? open_caller(pools[i]) : self->caller;
		start_call(pools[i], callers[i], 100 * i);
	}
	for (int i = 0; i < 10; i++)
		requests[i] = next_request(self->service);
	EXPECT_EQ(EAGAIN, next_error(self->service, 0));
	for (int i = 9; i >= 0; i--)
		answer(self->server, self->service, requests[i]);
	for (int i = 0; i < 10; i++) {
		finish_call(pools[i], callers[i], 100 * i);
		if (i)
			poolmem_caller_close(callers[i]);
	}
}

TEST_F(service, a_request_can_go_back_as_the_reply)
{
	const struct poolmem_message sent = make_message(self->client, SIZE, 7);
	struct poolmem_service_request request;
	struct poolmem_message reply;

	ASSERT_LE(0, poolmem_call_start(self->caller, &sent, 0));
	request = next_request(self->service);
	ASSERT_EQ(0, poolmem_service_reply(self->service, request.caller, &request.message, 0));
	ASSERT_EQ(0, poolmem_call_finish(self->caller, &reply, 0));
	EXPECT_EQ(sent.buffer, reply.buffer);
	check_and_free(self->client, reply);
}

TEST_F(service, a_late_reply_is_freed_and_answers_no_later_call)
{
	const struct poolmem_message sent = make_message(self->client, SIZE, 7);
	struct poolmem_service_request request;
	struct poolmem_message reply;

	EXPECT_EQ(ETIMEDOUT, next_error(self->service, 5));
	EXPECT_EQ(ETIMEDOUT, error_of(poolmem_call(self->caller, &sent, &reply, 0, 5)));
	request = next_request(self->service);
	start_call(self->client, self->caller, 20);
	answer(self->server, self->service, request);
	EXPECT_EQ(EAGAIN, finish_error(self->caller, 0));
	EXPECT_EQ(ETIMEDOUT, finish_error(self->caller, 5));
	answer(self->server, self->service, next_request(self->service));
	finish_call(self->client, self->caller, 20);
	EXPECT_EQ(0, stats_of(self->client).used_bytes);
}

TEST_F(service, cancelling_frees_the_reply_or_the_unanswered_request)
{
	start_call(self->client, self->caller, 1);
	answer(self->server, self->service, next_request(self->service));
	poolmem_call_cancel(self->caller);
	EXPECT_EQ(EINVAL, finish_error(self->caller, 0));
	/* A queued reply goes when the server sees that the caller has. */
	EXPECT_EQ(EAGAIN, next_error(self->service, 0));
	EXPECT_EQ(0, stats_of(self->client).used_bytes);

	start_call(self->client, self->caller, 2);
	poolmem_call_cancel(self->caller);
	EXPECT_EQ(0, stats_of(self->client).used_bytes);
	EXPECT_EQ(EAGAIN, next_error(self->service, 0));
	exchange(self, 2);
}

TEST_F(service, both_sides_fit_in_event_loops)
{
	const int server = watch_end(poolmem_service_fd(self->service), 0);
	struct poolmem_caller *newcomer = open_caller(self->client);

	for (int i = 0; i < 6; i++) {
		struct poolmem_caller *caller = i % 2 ? newcomer : self->caller;
		struct poolmem_service_request request;
		int client;

		EXPECT_EQ(0, next_events(server, 0));
		client = watch_end(start_call(self->client, caller, i), 0);
		EXPECT_EQ(0, next_events(client, 0));
		EXPECT_EQ(EPOLLIN, next_events(server, 0));
		ASSERT_EQ(0, poolmem_service_next(self->service, &request, 0));
		answer(self->server, self->service, request);
		EXPECT_EQ(EPOLLIN, next_events(client, 0));
		finish_call(self->client, caller, i);
		close(client);
	}
	poolmem_caller_close(newcomer);
}

TEST_F(service, a_call_waits_for_the_next_server)
{
	stop_serving(self);
	start_call(self->client, self->caller, 1);
	EXPECT_EQ(ETIMEDOUT, finish_error(self->caller, 5));
	self->service = open_service(self->server);
	answer(self->server, self->service, next_request(self->service));
	finish_call(self->client, self->caller, 1);
}

static void serve_then_hold(const char *path, unsigned int count)
{
	struct poolmem *pool = join(path, O_RDWR);
	struct poolmem_service *service = open_service(pool);

	while (count--)
		answer(pool, service, next_request(service));
	next_request(service);
	raise(SIGSTOP);
}

static void call_in_steps(struct poolmem *pool, struct poolmem_caller *caller, unsigned int count)
{
	while (count--) {
		struct pollfd reply = { start_call(pool, caller, count), POLLIN, 0 };

		require(poll(&reply, 1, HANG_MS) == 1);
		finish_call(pool, caller, count);
	}
}

TEST_F(service, a_killed_server_fails_the_call)
{
	pid_t server;

	stop_serving(self);
	server = spawn(serve_then_hold(self->place.path, 300));
	call_in_steps(self->client, self->caller, 300);
	start_call(self->client, self->caller, 1);
	ASSERT_TRUE(has_stopped(server));
	EXPECT_EQ(2 * variant->has_lanes, stats_of(self->client).lanes);
	kill_and_wait(server);
	EXPECT_TRUE(is_woken(finish_error(self->caller, HANG_MS) == ECONNRESET));

	self->service = open_service(self->server);
	exchange(self, 2);
}

static void call_then_stop(const char *path, unsigned int count)
{
	struct poolmem *pool = join(path, O_RDWR);
	struct poolmem_caller *caller = open_caller(pool);

	call_in_steps(pool, caller, count);
	start_call(pool, caller, 0);
	raise(SIGSTOP);
}

TEST_F(service, a_killed_callers_reply_is_freed)
{
	for (int replies_first = 0; replies_first < 2; replies_first++) {
		const pid_t caller = spawn(call_then_stop(self->place.path, 100));
		struct poolmem_service_request request;

		for (int i = 0; i < 100; i++)
			answer(self->server, self->service, next_request(self->service));
		request = next_request(self->service);
		ASSERT_TRUE(has_stopped(caller));
		if (replies_first)
			answer(self->server, self->service, request);
		kill_and_wait(caller);
		if (!replies_first)
			answer(self->server, self->service, request);
		EXPECT_EQ(EAGAIN, next_error(self->service, 0));
		EXPECT_TRUE(ends_up_empty(self->server));
	}
}

static void call_many(const char *path, int access, uint64_t first, unsigned int count)
{
	struct poolmem *pool = join(path, access);
	struct poolmem_caller *caller = open_caller(pool);

	for (uint64_t tag = first; tag < first + count; tag++) {
		const struct poolmem_message request = make_request(pool, tag);
		struct poolmem_message reply;

		require(!poolmem_call(caller, &request, &reply, 0, HANG_MS));
		check_reply(pool, reply, tag);
	}
}

TEST_F(service, many_callers_share_many_servers)
{
	pid_t servers[3], callers[6];

	stop_serving(self);
	for (size_t i = 0; i < ARRAY_SIZE(servers); i++)
		servers[i] = spawn(serve_then_hold(self->place.path, UINT32_MAX));
	for (size_t i = 0; i < ARRAY_SIZE(callers); i++)
		callers[i] = spawn(call_many(self->place.path, i % 2 ? O_RDONLY : O_RDWR, i << 20,
					     scaled(300)));
	for (size_t i = 0; i < ARRAY_SIZE(callers); i++)
		EXPECT_EQ(0, wait_for(callers[i]));
	for (size_t i = 0; i < ARRAY_SIZE(servers); i++)
		kill_and_wait(servers[i]);
}

TEST_F(service, a_bad_reply_can_be_made_good)
{
	struct poolmem_message reply = make_message(self->server, SIZE, 2), bad = reply;
	struct poolmem_service *service = self->service;
	struct poolmem_service_request request;

	start_call(self->client, self->caller, 1);
	request = next_request(service);
	check_and_free(self->server, request.message);
	EXPECT_EQ(ESRCH, error_of(poolmem_service_reply(service, request.caller + 1, &reply, 0)));
	EXPECT_EQ(ESRCH, error_of(poolmem_service_reply(service, 0, &reply, 0)));
	EXPECT_EQ(ESRCH, error_of(poolmem_service_reply(service, UINT64_MAX, &reply, 0)));
	EXPECT_EQ(EINVAL, error_of(poolmem_service_reply(service, request.caller, &reply, 4)));
	bad.length++;
	EXPECT_EQ(EMSGSIZE, error_of(poolmem_service_reply(service, request.caller, &bad, 0)));
	bad = (struct poolmem_message){ .buffer = reply.buffer + 16 };
	EXPECT_EQ(EINVAL, error_of(poolmem_service_reply(service, request.caller, &bad, 0)));
	EXPECT_EQ(EAGAIN, finish_error(self->caller, 0));

	EXPECT_EQ(0, poolmem_service_reply(service, request.caller, &reply, POOLMEM_KEEP));
	EXPECT_EQ(ESRCH, error_of(poolmem_service_reply(service, request.caller, &reply, 0)));
	finish_call(self->client, self->caller, 1);
	check_and_free(self->server, reply);
}

TEST_F(service, a_bad_call_keeps_its_request)
{
	struct poolmem_message request = make_message(self->client, SIZE, 1), bad = request, reply;

	bad.length++;
	EXPECT_EQ(EMSGSIZE, error_of(poolmem_call(self->caller, &bad, &reply, 0, FOR_EVER)));
	EXPECT_EQ(EINVAL, error_of(poolmem_call(self->caller, &request, &reply, 4, FOR_EVER)));
	EXPECT_EQ(EINVAL, error_of(poolmem_call(self->caller, &request, &reply, 0, 0)));
	ASSERT_LE(0, poolmem_call_start(self->caller, &request, POOLMEM_KEEP));
	EXPECT_EQ(EBUSY, error_of(poolmem_call_start(self->caller, &request, 0)));
	answer(self->server, self->service, next_request(self->service));
	finish_call(self->client, self->caller, 1);
	check_and_free(self->client, request);
}

TEST_F(service, a_name_has_one_kind_and_one_type)
{
	const int plain = open_end(self->client, "plain", O_RDONLY);

	EXPECT_EQ(EPROTOTYPE, null_error_of(poolmem_caller_open(self->client, NAME, "sum/2")));
	EXPECT_EQ(EPROTOTYPE, null_error_of(poolmem_service_open(self->client, NAME, "sum/2")));
	EXPECT_EQ(EINVAL, null_error_of(poolmem_service_open(self->client, "", NULL)));
	EXPECT_EQ(EEXIST, null_error_of(poolmem_service_open(self->client, "plain", NULL)));
	EXPECT_EQ(EEXIST, error_of(poolmem_channel_open(self->client, NAME, O_WRONLY, NULL)));
	EXPECT_EQ(EBADF, error_of(raw(poolmem_fd(self->client), ANSWER, connection,
				      .service = plain)));
	close(plain);
}

TEST_HARNESS_MAIN
