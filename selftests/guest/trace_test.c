// SPDX-License-Identifier: GPL-2.0-only
/* Each tracepoint fires, with the right fields. */

#include <stdarg.h>

#include <kselftest_harness.h>

#include "lib/bare_client.h"
#include "lib/lanes.h"

#define INSTANCE "/sys/kernel/tracing/instances/poolmem-test"

FIXTURE(trace) {
	struct poolmem *pool;
};

FIXTURE_SETUP(trace)
{
	if (!in_test_vm())
		SKIP(return, "it switches tracing on");
	if (mkdir(INSTANCE, 0700) && errno == ENOENT)
		SKIP(return, "this kernel has no event tracing");
	ASSERT_EQ(0, write_text("1", INSTANCE "/events/poolmem/enable"));
	self->pool = open_pool();
}

FIXTURE_TEARDOWN(trace)
{
	poolmem_close(self->pool);
	rmdir(INSTANCE);
}

/* @format gives what follows the pool's id. */
static bool __attribute__((format(printf, 3, 4)))
was_traced(struct poolmem *pool, const char *event, const char *format, ...)
{
	va_list arguments;
	char line[160];
	const int start = sprintf(line, "poolmem_%s: pool=%ju ", event, (uintmax_t)pool_id(pool));

	va_start(arguments, format);
	vsnprintf(line + start, sizeof(line) - start, format, arguments);
	va_end(arguments);
	if (strstr(read_text(INSTANCE "/trace"), line))
		return true;
	fprintf(stderr, "# no '%s' in:\n%s", line, read_text(INSTANCE "/trace"));
	return false;
}

TEST_F(trace, alloc_and_free)
{
	const int fd = poolmem_fd(self->pool);

	bare_alloc(fd, MIB);
	bare(fd, FREE, free, .offset = bare_alloc(fd, MIB - 1));
	EXPECT_TRUE(was_traced(self->pool, "alloc", "client=1 offset=0x100000 size=1048576\n"));
	EXPECT_TRUE(was_traced(self->pool, "free", "offset=0x100000 size=1048576\n"));
}

TEST_F(trace, refill)
{
	churn(self->pool, 1000);
	EXPECT_TRUE(was_traced(self->pool, "refill", "client=1 size=1024 count="));
}

TEST_F(trace, send_and_receive)
{
	const int out = open_end(self->pool, "queue", O_WRONLY);
	struct poolmem *reader = reader_of(self->pool);
	const int in = open_end(reader, "queue", O_RDONLY);
	uintmax_t offset;

	must_alloc(self->pool, MIB);
	send_new(self->pool, out, 100, 0);
	offset = poolmem_offset(reader, receive(reader, in).buffer);
	EXPECT_TRUE(was_traced(reader, "send", "client=1 channel=1 offset=0x%jx length=100\n",
			       offset));
	EXPECT_TRUE(was_traced(reader, "receive", "client=2 channel=1 offset=0x%jx length=100\n",
			       offset));
}

TEST_F(trace, a_lane_gives_way_to_the_tracepoints)
{
	struct route route = open_route(self->pool, self->pool);
	uintmax_t offset;

	ASSERT_EQ(0, write_text("0", INSTANCE "/events/poolmem/enable"));
	start_lane(&route);
	ASSERT_EQ(0, write_text("1", INSTANCE "/events/poolmem/poolmem_send/enable"));
	ASSERT_TRUE(eventually(!uses_lane(&route)));

	send_next(&route, 100, 1);
	offset = poolmem_offset(self->pool, receive_next(&route).buffer);
	EXPECT_TRUE(was_traced(self->pool, "send", "client=1 channel=1 offset=0x%jx length=100\n",
			       offset));
	pass_messages(&route, 16, 500);
	EXPECT_FALSE(uses_lane(&route));
}

TEST_F(trace, trim)
{
	const int fd = poolmem_fd(self->pool);
	const __u64 offset = bare(fd, ALLOC, alloc, .bytes = 2 * MIB,
				  .flags = POOLMEM_ALLOC_COMMIT).offset;

	bare(fd, FREE, free, .offset = offset);
	ASSERT_EQ(0, poolmem_trim(self->pool));
	EXPECT_TRUE(was_traced(self->pool, "trim", "bytes=2097152 ns="));
}

TEST_F(trace, teardown_of_a_client)
{
	const int guest = poolmem_invite(self->pool, O_RDWR, NULL);

	bare_alloc(guest, KIB);
	bare_alloc(guest, KIB);
	close(guest);
	EXPECT_TRUE(was_traced(self->pool, "teardown",
			       "client=2 buffers=2 bytes=2048 held_back=0\n"));
}

TEST_HARNESS_MAIN
