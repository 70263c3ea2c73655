// SPDX-License-Identifier: GPL-2.0-only
/* Segments and views in a pool. Those over ordinary memory are tested in segment/. */

#include <sys/mman.h>

#include <kselftest_harness.h>
#include <poolmem/segment.h>

#include "lib/common.h"

#define BUDGET	(4 * MIB)
#define RECORDS	400

FIXTURE(view) {
	struct poolmem *pool;
	struct poolmem_output output;
};

FIXTURE_VARIANT(view) {
	size_t segment_size;
};

FIXTURE_VARIANT_ADD(view, of_57) {
	.segment_size = 57,
};

FIXTURE_VARIANT_ADD(view, of_2047) {
	.segment_size = 2047,
};

FIXTURE_SETUP(view)
{
	self->pool = open_pool(.budget = BUDGET);
	ASSERT_EQ(0, poolmem_output_init(&self->output, self->pool, variant->segment_size));
}

FIXTURE_TEARDOWN(view)
{
	poolmem_output_free(&self->output);
	EXPECT_EQ(0U, stats_of(self->pool).used_bytes);
	poolmem_close(self->pool);
}

static void write_records(struct poolmem_output *output)
{
	char run[RECORDS];

	for (int i = 0; i < RECORDS; i++) {
		fill_pattern(run, i, i);
		require(!poolmem_output_write_u16be(output, i));
		require(!poolmem_output_write(output, run, i));
		require(!poolmem_output_write_f64le(output, i / 7.0));
	}
}

static void read_records(struct poolmem_input *input)
{
	char run[RECORDS];
	uint16_t length;
	double value;

	for (int i = 0; i < RECORDS; i++) {
		require(!poolmem_input_read_u16be(input, &length) && length == i);
		require(!poolmem_input_read(input, run, i) && has_pattern(run, i, i));
		require(!poolmem_input_read_f64le(input, &value) && value == (double)(i / 7.0));
	}
	require(error_of(poolmem_input_read(input, run, 1)) == ENODATA);
	require(!poolmem_input_free(input));
}

TEST_F(view, grows_by_just_enough_and_reads_back)
{
	struct poolmem_input input;

	write_records(&self->output);
	EXPECT_EQ((poolmem_output_size(&self->output) - 1) / variant->segment_size + 1,
		  stats_of(self->pool).buffers);
	ASSERT_EQ(0, poolmem_input_from(&input, &self->output));
	ASSERT_EQ(0, poolmem_output_free(&self->output));
	read_records(&input);
}

TEST_F(view, a_write_that_cannot_grow_changes_nothing)
{
	static char big[128 * KIB];
	struct poolmem_input input;
	uint64_t used;

	write_records(&self->output);
	used = stats_of(self->pool).used_bytes;
	ASSERT_EQ(0, poolmem_reserve(self->pool, BUDGET - used - 16 * KIB, 0));
	EXPECT_EQ(ENOMEM, error_of(poolmem_output_write(&self->output, big, sizeof(big))));
	EXPECT_EQ(used, stats_of(self->pool).used_bytes);
	ASSERT_EQ(0, poolmem_input_from(&input, &self->output));
	read_records(&input);
}

TEST_F(view, goes_to_writev)
{
	const int file = memfd_create("view", 0);
	struct poolmem_segment segment;
	struct poolmem_input input;
	struct iovec iovecs[16];
	ssize_t count, size = 0;

	write_records(&self->output);
	while ((count = poolmem_output_iovecs(&self->output, size, iovecs, 16)) > 0) {
		iovecs[count - 1].iov_len -= iovecs[count - 1].iov_len / 3;
		size += writev(file, iovecs, count);
	}
	ASSERT_EQ(0, count);

	ASSERT_EQ(0, lseek(file, 0, SEEK_SET));
	ASSERT_EQ(0, poolmem_segment_alloc(&segment, self->pool, size, NULL));
	ASSERT_EQ(size, poolmem_segment_read(&segment, 0, size, file));
	ASSERT_EQ(0, poolmem_input_over(&input, &segment, 1));
	ASSERT_EQ(0, poolmem_segment_free(&segment));
	read_records(&input);
}

TEST_F(view, reaches_a_reader_as_one_message_after_its_writer_has_gone)
{
	struct poolmem *reader = poolmem_accept(poolmem_invite(self->pool, O_RDONLY, NULL), NULL);
	struct poolmem_message message = {};
	struct poolmem_segment segment;
	struct poolmem_input input;
	int ends[2];
	pid_t writer;

	ASSERT_NE(NULL, reader);
	ASSERT_EQ(0, poolmem_channel_pair(self->pool, ends, 0, NULL));
	writer = fork();
	if (!writer) {
		write_records(&self->output);
		require(!poolmem_output_pack(&self->output, self->pool, &message));
		_exit(poolmem_send(self->pool, ends[1], &message, 1, 0) != 1);
	}
	ASSERT_EQ(0, wait_for(writer));

	ASSERT_EQ(1, poolmem_recv(reader, ends[0], &message, 1, 0));
	ASSERT_EQ(0, poolmem_input_unpack(&input, reader, &message));
	ASSERT_EQ(0, poolmem_segment_adopt(&segment, reader, message.buffer, 1, NULL));
	EXPECT_EQ(EROFS, error_of(poolmem_segment_put_u8(&segment, 0, 1)));
	ASSERT_EQ(0, poolmem_segment_free(&segment));
	read_records(&input);
	EXPECT_TRUE(eventually(!stats_of(reader).used_bytes));
	poolmem_close(reader);
}

TEST_F(view, packs_nothing_and_slices)
{
	struct poolmem_segment whole, slices[2];
	struct poolmem_message message;
	struct poolmem_output output;
	struct poolmem_input input;
	char text[6];

	ASSERT_EQ(0, poolmem_output_pack(&self->output, self->pool, &message));
	ASSERT_EQ(0, poolmem_input_unpack(&input, self->pool, &message));
	EXPECT_EQ(0U, poolmem_input_remaining(&input));
	poolmem_input_free(&input);
	poolmem_free(self->pool, message.buffer);

	ASSERT_EQ(0, poolmem_segment_alloc(&whole, self->pool, 100, NULL));
	ASSERT_EQ(0, poolmem_segment_slice(&slices[0], &whole, 51, 3, 0));
	ASSERT_EQ(0, poolmem_segment_slice(&slices[1], &whole, 7, 9, 0));
	ASSERT_EQ(0, poolmem_output_over(&output, slices, 2));
	ASSERT_EQ(0, poolmem_output_write(&output, "hello", 6));
	ASSERT_EQ(0, poolmem_output_pack(&output, self->pool, &message));
	poolmem_output_free(&output);
	poolmem_segment_free(&whole);
	poolmem_segment_free(&slices[0]);
	poolmem_segment_free(&slices[1]);

	ASSERT_EQ(0, poolmem_input_unpack(&input, self->pool, &message));
	poolmem_free(self->pool, message.buffer);
	EXPECT_EQ(6U, poolmem_input_remaining(&input));
	ASSERT_EQ(0, poolmem_input_read(&input, text, 6));
	EXPECT_STREQ("hello", text);
	poolmem_input_free(&input);
}

TEST_F(view, only_the_pools_buffers_can_be_packed)
{
	struct poolmem_message message;
	struct poolmem_segment wrapped;
	struct poolmem_output output;
	char byte;

	ASSERT_EQ(0, poolmem_segment_wrap(&wrapped, &byte, 1, NULL));
	ASSERT_EQ(0, poolmem_output_over(&output, &wrapped, 1));
	ASSERT_EQ(0, poolmem_output_write_u8(&output, 1));
	EXPECT_EQ(EXDEV, error_of(poolmem_output_pack(&output, self->pool, &message)));
}

TEST_F(view, a_spoilt_list_is_refused)
{
	static const uint64_t spoilers[] = { 1 << 20, UINT64_C(1) << 32, UINT64_MAX };
	static char bytes[2 * 2047];
	struct poolmem_message message, cut;
	struct poolmem_input input;
	uint64_t *words;

	ASSERT_EQ(0, poolmem_output_write(&self->output, bytes, 2 * variant->segment_size));
	ASSERT_EQ(0, poolmem_output_pack(&self->output, self->pool, &message));
	words = message.buffer;
	for (size_t i = 0; i < message.length / sizeof(*words); i++) {
		const uint64_t word = words[i];

		for (size_t j = 0; j < ARRAY_SIZE(spoilers); j++) {
			words[i] = spoilers[j];
			EXPECT_EQ(EBADMSG,
				  error_of(poolmem_input_unpack(&input, self->pool, &message)));
		}
		words[i] = word;
	}
	for (cut = message; cut.length--;)
		EXPECT_EQ(EBADMSG, error_of(poolmem_input_unpack(&input, self->pool, &cut)));

	ASSERT_EQ(0, poolmem_free(self->pool, message.buffer));
	EXPECT_EQ(EINVAL, error_of(poolmem_input_unpack(&input, self->pool, &message)));
}

static void note_usable_size(void *memory, size_t size __attribute__((unused)), void *owner)
{
	*(size_t *)memory = poolmem_usable_size(owner, memory);
}

TEST(a_segment_owns_one_reference)
{
	struct poolmem *pool = open_pool(.budget = BUDGET);
	const struct poolmem_segment_options bad = { .flags = 2 };
	const struct poolmem_segment_options options = {
		.owner = pool, .cleanup = note_usable_size,
	};
	size_t *buffer = poolmem_calloc(pool, 1, 64);
	struct poolmem_segment segment;

	EXPECT_EQ(EINVAL, error_of(poolmem_segment_alloc(&segment, pool, 0, NULL)));
	EXPECT_EQ(EINVAL, error_of(poolmem_segment_alloc(&segment, pool, 8, &bad)));
	EXPECT_EQ(ENOMEM, error_of(poolmem_segment_alloc(&segment, pool, BUDGET + 1, NULL)));
	EXPECT_EQ(ERANGE, error_of(poolmem_segment_adopt(&segment, pool, buffer, 65, NULL)));
	EXPECT_EQ(EINVAL, error_of(poolmem_segment_adopt(&segment, pool, buffer + 2, 1, NULL)));

	ASSERT_EQ(0, poolmem_segment_adopt(&segment, pool, buffer, 64, &options));
	EXPECT_EQ(64U, stats_of(pool).used_bytes);
	ASSERT_EQ(0, poolmem_segment_free(&segment));
	EXPECT_EQ(64U, *buffer);
	EXPECT_EQ(0U, stats_of(pool).used_bytes);
	EXPECT_EQ(EINVAL, error_of(poolmem_segment_adopt(&segment, pool, buffer, 64, NULL)));
}

static void wipe_and_count(void *memory, size_t size, void *calls)
{
	memset(memory, 0xff, size);
	++*(int *)calls;
}

static bool is_mapped(void *page)
{
	return !msync(page, 1, MS_ASYNC);
}

TEST(segments_and_views_may_outlive_their_handle)
{
	struct poolmem *host = open_pool(.budget = BUDGET);
	struct poolmem *pool = poolmem_accept(poolmem_invite(host, O_RDWR, NULL), NULL);
	int calls = 0;
	const struct poolmem_segment_options options = {
		.cleanup = wipe_and_count, .owner = &calls,
	};
	struct poolmem_segment segment, slice;
	struct poolmem_output output, unused;
	void *base = poolmem_base(pool), *all;

	ASSERT_EQ(0, poolmem_segment_alloc(&segment, pool, KIB, &options));
	ASSERT_EQ(0, poolmem_segment_slice(&slice, &segment, 8, 8, 0));
	ASSERT_EQ(0, poolmem_output_init(&output, pool, 16));
	ASSERT_EQ(0, poolmem_output_init(&unused, pool, 16));
	ASSERT_EQ(0, poolmem_output_write(&output, "0123456789abcdef", 16));
	poolmem_close(pool);
	EXPECT_TRUE(eventually(!stats_of(host).used_bytes));

	/* The memory has a new owner, which nothing below may disturb. */
	all = poolmem_alloc(host, BUDGET);
	ASSERT_EQ(poolmem_base(host), all);
	fill_pattern(all, BUDGET, 1);

	EXPECT_EQ(EBADF, error_of(poolmem_output_write(&output, "x", 1)));
	EXPECT_EQ(0, poolmem_output_free(&output));
	EXPECT_EQ(0, poolmem_segment_free(&segment));
	EXPECT_EQ(0, poolmem_segment_put_u64(&slice, 0, UINT64_MAX));
	EXPECT_EQ(0, poolmem_segment_free(&slice));
	EXPECT_EQ(1, calls);
	EXPECT_TRUE(has_pattern(all, BUDGET, 1));

	EXPECT_EQ(EBADF, error_of(poolmem_output_write(&unused, "x", 1)));
	EXPECT_TRUE(is_mapped(base));
	EXPECT_EQ(0, poolmem_output_free(&unused));
	EXPECT_FALSE(is_mapped(base));
	poolmem_close(host);
}

TEST_HARNESS_MAIN
