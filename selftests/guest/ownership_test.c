// SPDX-License-Identifier: GPL-2.0-only
/* poolmem_buffer_of() and poolmem_is_sole(). */

#include <kselftest_harness.h>

#include "lib/topics.h"

FIXTURE(ownership) {
	struct poolmem *pool, *other;
	char *buffer;
};

FIXTURE_VARIANT(ownership) {
	size_t size;
};

FIXTURE_VARIANT_ADD(ownership, slab) { 48 };
FIXTURE_VARIANT_ADD(ownership, slab_of_pages) { 10 * KIB };
FIXTURE_VARIANT_ADD(ownership, run) { 320 * KIB };
FIXTURE_VARIANT_ADD(ownership, huge) { 40 * MIB };

FIXTURE_SETUP(ownership)
{
	self->pool = open_pool(.budget = 256 * MIB);
	self->other = guest_of(self->pool);
	must_alloc(self->pool, variant->size);
	self->buffer = must_alloc(self->pool, variant->size);
}

FIXTURE_TEARDOWN(ownership)
{
	EXPECT_TRUE(books_are_right(self->pool));
}

static bool is_unknown(struct poolmem *pool, const char *buffer)
{
	return null_error_of(poolmem_buffer_of(pool, buffer + 1)) == EINVAL &&
	       error_of(poolmem_is_sole(pool, buffer)) == EINVAL;
}

TEST_F(ownership, any_byte_finds_its_buffer)
{
	const size_t size = poolmem_usable_size(self->pool, self->buffer);

	EXPECT_EQ(self->buffer, poolmem_buffer_of(self->pool, self->buffer));
	EXPECT_EQ(self->buffer, poolmem_buffer_of(self->pool, self->buffer + size / 2 + 1));
	EXPECT_EQ(self->buffer, poolmem_buffer_of(self->pool, self->buffer + size - 1));
	EXPECT_NE(self->buffer, poolmem_buffer_of(self->pool, self->buffer + size));
	EXPECT_NE(self->buffer, poolmem_buffer_of(self->pool, self->buffer - 1));
	EXPECT_EQ(EINVAL, error_of(poolmem_is_sole(self->pool, self->buffer + 16)));
}

TEST_F(ownership, what_is_not_held_is_unknown)
{
	const uint64_t offset = poolmem_offset(self->pool, self->buffer);

	EXPECT_TRUE(is_unknown(self->other, poolmem_address(self->other, offset)));
	EXPECT_TRUE(is_unknown(self->pool, (char *)&offset));
	EXPECT_TRUE(is_unknown(self->pool, NULL));
	EXPECT_TRUE(is_unknown(self->pool, poolmem_base(self->pool) +
					   poolmem_length(self->pool) - 16));
	ASSERT_EQ(0, poolmem_free(self->pool, self->buffer));
	EXPECT_TRUE(is_unknown(self->pool, self->buffer));
}

TEST_F(ownership, any_other_reference_ends_being_sole)
{
	struct poolmem *pool = self->pool;
	void *copy;

	EXPECT_EQ(1, poolmem_is_sole(pool, self->buffer));
	ASSERT_EQ(0, poolmem_retain(pool, self->buffer));
	EXPECT_EQ(0, poolmem_is_sole(pool, self->buffer));
	copy = hand_over(pool, self->buffer, self->other);
	EXPECT_EQ(0, poolmem_is_sole(pool, self->buffer));
	EXPECT_EQ(0, poolmem_is_sole(self->other, copy));
	ASSERT_EQ(0, poolmem_free(self->other, copy));
	EXPECT_EQ(1, poolmem_is_sole(pool, self->buffer));
}

TEST_F(ownership, a_link_is_a_reference)
{
	struct poolmem *pool = self->pool;
	void *parent = must_alloc(pool, 16);

	ASSERT_EQ(0, poolmem_link(pool, parent, self->buffer));
	EXPECT_EQ(0, poolmem_is_sole(pool, self->buffer));
	EXPECT_EQ(1, poolmem_is_sole(pool, parent));
	ASSERT_EQ(0, poolmem_free(pool, self->buffer));
	EXPECT_EQ(self->buffer, poolmem_buffer_of(pool, self->buffer + 1));
	EXPECT_EQ(EINVAL, error_of(poolmem_is_sole(pool, self->buffer)));
	ASSERT_EQ(0, poolmem_free(pool, parent));
	EXPECT_EQ(0, stats_of(pool).links);	/* drains the return ring */
	EXPECT_TRUE(is_unknown(pool, self->buffer));
}

TEST(a_borrowed_buffer_is_sole_once_the_others_are_done)
{
	struct topic topic = make_topic(true);
	struct subscriber *first = subscribe(&topic, .flags = POOLMEM_BROADCAST);
	struct subscriber *second = subscribe(&topic);

	topic.end = open_end(topic.pool, TOPIC, O_WRONLY);
	for (int asks_early = 0; asks_early < 2; asks_early++) {
		struct poolmem_message sent;
		char *buffer;

		warm_up(&topic);
		sent = next_message(&topic, KIB);
		ASSERT_EQ(0, try_to_publish(&topic, sent, 0));
		buffer = take_next(first).buffer;
		EXPECT_EQ(buffer, poolmem_buffer_of(first->pool, buffer + KIB - 1));
		EXPECT_TRUE(is_unknown(topic.pool, sent.buffer));
		if (asks_early)
			EXPECT_EQ(0, poolmem_is_sole(first->pool, buffer));
		read_next(second, 1);
		EXPECT_EQ(1, poolmem_is_sole(first->pool, buffer));
		ASSERT_EQ(0, poolmem_free(first->pool, buffer));
		EXPECT_TRUE(is_unknown(first->pool, buffer));
	}
	EXPECT_TRUE(topic_ends_empty(&topic));
}

TEST_HARNESS_MAIN
