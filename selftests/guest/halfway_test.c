// SPDX-License-Identifier: GPL-2.0-only
/* Calls that are cut short, by an address that faults in mid-batch or by a signal in a wait. */

#include <poll.h>
#include <sys/time.h>

#include <kselftest_harness.h>

#include "lib/budgets.h"
#include "lib/remains.h"

#define COUNT	100
#define SIZE	64
#define BUDGET	MIB

/* Around the strides in which the kernel copies. */
static const unsigned int cuts[] = { 0, 1, 23, 24, 25, COUNT / 2, COUNT - 1 };

#define for_each_cut(cut) \
	for (unsigned int i_ = 0, cut; i_ < ARRAY_SIZE(cuts) && (cut = cuts[i_], true); i_++)

FIXTURE(cut) {
	struct poolmem *pool;
	int fd, sender, receiver;
	char *edge;
	uint64_t offsets[COUNT];
};

static void take_signal(int number __attribute__((unused)))
{
}

FIXTURE_SETUP(cut)
{
	const size_t room = 64 * KIB;
	int ends[2];

	self->pool = open_pool(.budget = BUDGET, .flags = POOLMEM_NO_CACHE);
	self->fd = poolmem_invite(self->pool, O_RDWR, NULL);
	ASSERT_EQ(0, poolmem_channel_pair(self->pool, ends, 0,
					  &(struct poolmem_channel_options){ .depth = COUNT }));
	self->receiver = ends[0];
	self->sender = ends[1];
	self->edge = (char *)take_private_ram(2 * room) + room;
	ASSERT_EQ(0, mprotect(self->edge, room, PROT_NONE));
	bare(self->fd, ALLOC, alloc, .bytes = SIZE, .count = COUNT,
	     .offsets = (uintptr_t)self->offsets);
	ASSERT_EQ(0, sigaction(SIGALRM, &(struct sigaction){ .sa_handler = take_signal }, NULL));
}

FIXTURE_TEARDOWN(cut)
{
	require(!setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
	EXPECT_EQ(0, stats_of(self->pool).waiters);
	EXPECT_TRUE(books_are_right(self->pool));
	close(self->fd);
	close(self->sender);
	close(self->receiver);
	EXPECT_TRUE(eventually(has_only_one_client(poolmem_fd(self->pool))));
}

/* An array whose entry @cut is only half there. */
#define cut_array(type, cut) ((type *)(self->edge - (cut) * sizeof(type) - sizeof(type) / 2))

static unsigned int held_by(int fd)
{
	return bare(fd, HELD, held).count;
}

static int transfer(FIXTURE_DATA(cut) * self, unsigned long command, void *messages,
		    unsigned int count)
{
	struct poolmem_ioc_transfer request = {
		.size = sizeof(request), .messages = (uintptr_t)messages, .count = count,
		.channel = command == POOLMEM_IOC_SEND ? self->sender : self->receiver,
	};

	return ioctl(self->fd, command, &request);
}

static void describe(const FIXTURE_DATA(cut) * self, struct poolmem_ioc_message *messages,
		     unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		messages[i] = (struct poolmem_ioc_message){ self->offsets[i], SIZE, i };
}

TEST_F(cut, alloc_batch_takes_nothing)
{
	for_each_cut(cut) {
		EXPECT_EQ(EFAULT, error_of(raw(self->fd, ALLOC, alloc, .bytes = SIZE, .count = COUNT,
					       .offsets = (uintptr_t)cut_array(uint64_t, cut))));
		EXPECT_EQ(COUNT * SIZE, stats_of(self->pool).used_bytes);
	}
}

TEST_F(cut, alloc_that_cannot_reply_takes_nothing)
{
	struct poolmem_ioc_alloc *request = (void *)(self->edge - 32);

	ASSERT_EQ(0, mprotect(self->edge, 1, PROT_READ | PROT_WRITE));
	*request = (struct poolmem_ioc_alloc){ .size = sizeof(*request), .bytes = SIZE };
	ASSERT_EQ(0, mprotect(self->edge, 1, PROT_READ));
	EXPECT_EQ(EFAULT, error_of(ioctl(self->fd, POOLMEM_IOC_ALLOC, request)));
	EXPECT_EQ(COUNT * SIZE, stats_of(self->pool).used_bytes);
}

TEST_F(cut, free_batch_drops_nothing)
{
	for_each_cut(cut) {
		void *offsets = memcpy(cut_array(uint64_t, cut), self->offsets, cut * sizeof(uint64_t));

		EXPECT_EQ(EFAULT, error_of(raw(self->fd, FREE, free, .offset = (uintptr_t)offsets,
					       .count = COUNT)));
		EXPECT_EQ(COUNT, held_by(self->fd));
	}
}

TEST_F(cut, lists_fail)
{
	for_each_cut(cut) {
		const uint64_t array = (uintptr_t)cut_array(uint64_t, cut);

		EXPECT_EQ(EFAULT, error_of(raw(self->fd, HELD, held, .offsets = array,
					       .capacity = COUNT)));
		EXPECT_EQ(EFAULT, error_of(raw(self->fd, INFO, info,
					       .class_sizes = (uintptr_t)cut_array(uint32_t, cut))));
		EXPECT_EQ(EFAULT, error_of(raw(self->fd, REPORT, report, .records = array,
					       .types = KERNEL_RECORDS, .capacity = GIB)));
		if (!geteuid())
			EXPECT_EQ(EFAULT, error_of(raw(self->fd, LIST, report, .records = array,
						       .capacity = GIB)));
	}
}

TEST_F(cut, send_keeps_the_rest)
{
	struct poolmem_ioc_message back[COUNT];

	for_each_cut(cut) {
		struct poolmem_ioc_message *messages = cut_array(struct poolmem_ioc_message, cut);

		describe(self, messages, cut);
		ASSERT_EQ((int)cut ?: -1, transfer(self, POOLMEM_IOC_SEND, messages, COUNT));
		EXPECT_EQ(COUNT - cut, held_by(self->fd));
		if (!cut)
			continue;
		ASSERT_EQ(cut, transfer(self, POOLMEM_IOC_RECV, back, COUNT));
		EXPECT_EQ(0, memcmp(back, messages, cut * sizeof(*back)));
	}
}

TEST_F(cut, recv_leaves_the_rest_queued)
{
	struct poolmem_ioc_message sent[COUNT], rest[COUNT];

	describe(self, sent, COUNT);
	for_each_cut(cut) {
		struct poolmem_ioc_message *first = cut_array(struct poolmem_ioc_message, cut);

		ASSERT_EQ(COUNT, transfer(self, POOLMEM_IOC_SEND, sent, COUNT));
		ASSERT_EQ((int)cut ?: -1, transfer(self, POOLMEM_IOC_RECV, first, COUNT));
		EXPECT_EQ(cut, held_by(self->fd));
		ASSERT_EQ(COUNT - cut, transfer(self, POOLMEM_IOC_RECV, rest, COUNT));
		EXPECT_EQ(0, memcmp(first, sent, cut * sizeof(*sent)));
		EXPECT_EQ(0, memcmp(rest, sent + cut, (COUNT - cut) * sizeof(*sent)));
	}
}

/* Again and again, so that one comes during the wait however slow the machine is. */
static void start_signals(void)
{
	const struct timeval period = { .tv_usec = 50000 };

	require(!setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL));
}

TEST_F(cut, signal_ends_waits_for_budget)
{
	static const int timeouts[] = { FOR_EVER, 1000000 };

	start_signals();
	for (size_t i = 0; i < ARRAY_SIZE(timeouts); i++) {
		EXPECT_EQ(EINTR, error_of(raw(self->fd, ALLOC, alloc, .bytes = BUDGET,
					      .timeout_ms = timeouts[i])));
		EXPECT_EQ(EINTR, error_of(raw(self->fd, ALLOC, alloc, .bytes = BUDGET / 2, .count = 2,
					      .offsets = (uintptr_t)self->offsets,
					      .timeout_ms = timeouts[i])));
		EXPECT_EQ(EINTR, error_of(poolmem_reserve(self->pool, BUDGET, timeouts[i])));
	}
	EXPECT_TRUE(has_room_for_exactly(self->pool, BUDGET - COUNT * SIZE));
}

TEST_F(cut, signal_ends_a_poll_but_not_the_watch)
{
	struct pollfd watch = { .fd = poolmem_fd(self->pool), .events = POLLOUT };

	ASSERT_EQ(0, poolmem_watch(self->pool, BUDGET));
	start_signals();
	EXPECT_EQ(EINTR, error_of(poll(&watch, 1, FOR_EVER)));
	bare(self->fd, FREE_ALL, plain);
	EXPECT_EQ(1, TEMP_FAILURE_RETRY(poll(&watch, 1, FOR_EVER)));
	ASSERT_EQ(0, poolmem_watch(self->pool, 0));
}

TEST_F(cut, signal_ends_waits_on_a_channel)
{
	struct poolmem_ioc_message messages[COUNT + 2];

	start_signals();
	EXPECT_EQ(EINTR, error_of(transfer(self, POOLMEM_IOC_RECV, messages, 1)));

	describe(self, messages, COUNT);
	for (int i = COUNT; i < COUNT + 2; i++)
		messages[i] = (struct poolmem_ioc_message){ .offset = bare_alloc(self->fd, SIZE) };
	EXPECT_EQ(COUNT, transfer(self, POOLMEM_IOC_SEND, messages, COUNT + 2));
	EXPECT_EQ(EINTR, error_of(transfer(self, POOLMEM_IOC_SEND, messages + COUNT, 2)));
	EXPECT_EQ(2, held_by(self->fd));
}

TEST_F(cut, signal_ends_the_wait_for_a_pool)
{
	const struct poolmem_options options = { .wait_ms = FOR_EVER };

	start_signals();
	EXPECT_EQ(EINTR, null_error_of(poolmem_open("/tmp/poolmem-never-made", O_RDONLY, &options)));
}

TEST_HARNESS_MAIN
