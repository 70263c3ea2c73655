// SPDX-License-Identifier: GPL-2.0-only
/* Nodes and edges from reports that only a busy pool or a newer kernel would give. */

#include <kselftest_harness.h>

#include "report/derive.h"

#define NONE		POOLMEM_NO_NODE
#define NEW_KIND	99

/* Every record is this much longer than the header says, as if it had grown. */
#define GROWTH		8

static uint64_t source[512];
static size_t source_length;

static void add_record(const void *start)
{
	const struct poolmem_record *record = start;

	memcpy((void *)source + source_length, record, record->length - GROWTH);
	source_length += record->length;
}

#define ADD(TYPE, type, ...)								\
	add_record(&(struct poolmem_##type##_record){					\
		.record = { POOLMEM_RECORD_##TYPE,					\
			    sizeof(struct poolmem_##type##_record) + GROWTH },		\
		__VA_ARGS__ })
#define HOLDER(its_key, its_kind, its_id) \
	ADD(HOLDER, holder, .key = its_key, .kind = its_kind, .id = its_id)
#define BUFFER(at, size)	ADD(BUFFER, buffer, .offset = at, .bytes = size)
#define REFERENCE(how, a, b) \
	ADD(REFERENCE, reference, .kind = POOLMEM_REFERENCE_##how, .from = a, .to = b)

struct expected {
	uint32_t kind;
	uint64_t id;
	uint32_t dominator, edges;
	uint64_t shallow, retained;
};

static void expect_nodes(struct __test_metadata *_metadata, const struct expected *expected,
			 size_t count)
{
	size_t length;
	struct poolmem_node_record *nodes =
		pm_derive_report(source, source_length, 1U << POOLMEM_RECORD_NODE, &length);

	ASSERT_NE(NULL, nodes);
	ASSERT_EQ(count * sizeof(*nodes), length);
	for (size_t i = 0; i < count; i++) {
		EXPECT_EQ(expected[i].kind, nodes[i].kind);
		EXPECT_EQ(expected[i].id, nodes[i].id);
		EXPECT_EQ(expected[i].dominator, nodes[i].dominator);
		EXPECT_EQ(expected[i].edges, nodes[i].edges);
		EXPECT_EQ(expected[i].shallow, nodes[i].shallow_bytes);
		EXPECT_EQ(expected[i].retained, nodes[i].retained_bytes);
	}
	free(nodes);
}

#define EXPECT_NODES(...) do {							\
	static const struct expected expected[] = { __VA_ARGS__ };		\
										\
	expect_nodes(_metadata, expected, ARRAY_SIZE(expected));		\
} while (0)

TEST(nodes_sort_by_kind_and_id_whatever_the_keys)
{
	HOLDER(1, NEW_KIND, 1);
	HOLDER(2, POOLMEM_NODE_CHANNEL, 1);
	HOLDER(3, POOLMEM_NODE_CLIENT, 7);
	HOLDER(4, POOLMEM_NODE_CLIENT, 5);
	BUFFER(0, 16);
	BUFFER(64, 32);
	REFERENCE(HELD, 3, 64);
	REFERENCE(HELD, 1, 0);
	EXPECT_NODES({ POOLMEM_NODE_CLIENT, 5, NONE, 0, 0, 0 },
		     { POOLMEM_NODE_CLIENT, 7, NONE, 1, 32, 32 },
		     { POOLMEM_NODE_CHANNEL, 1, NONE, 0, 0, 0 },
		     { POOLMEM_NODE_BUFFER, 0, 5, 0, 16, 16 },
		     { POOLMEM_NODE_BUFFER, 64, 1, 0, 32, 32 },
		     { NEW_KIND, 1, NONE, 1, 16, 16 });
}

TEST(cached_repeated_and_dangling_references_do_not_count)
{
	HOLDER(1, POOLMEM_NODE_CLIENT, 1);
	BUFFER(0, 16);
	BUFFER(64, 32);
	REFERENCE(HELD, 1, 0);
	REFERENCE(HELD, 1, 64);
	REFERENCE(HELD, 1, 64);
	REFERENCE(CACHED, 1, 0);
	REFERENCE(CACHED, 1, 128);
	REFERENCE(HELD, 2, 64);
	REFERENCE(LINKED, 128, 64);
	REFERENCE(LINKED, 64, 128);
	ADD(REFERENCE, reference, .kind = NEW_KIND, .from = 64, .to = 64);
	EXPECT_NODES({ POOLMEM_NODE_CLIENT, 1, NONE, 1, 32, 32 },
		     { POOLMEM_NODE_BUFFER, 64, 0, 0, 32, 32 });
}

TEST(buffers_on_a_false_cycle_have_no_dominator)
{
	HOLDER(1, POOLMEM_NODE_CLIENT, 1);
	BUFFER(0, 16);
	BUFFER(64, 32);
	REFERENCE(HELD, 1, 0);
	REFERENCE(LINKED, 0, 64);
	REFERENCE(LINKED, 64, 0);
	EXPECT_NODES({ POOLMEM_NODE_CLIENT, 1, NONE, 1, 16, 0 },
		     { POOLMEM_NODE_BUFFER, 0, NONE, 1, 16, 16 },
		     { POOLMEM_NODE_BUFFER, 64, NONE, 1, 32, 32 });
}

TEST(any_choice_of_types_comes_in_order)
{
	const uint32_t present = 1U << POOLMEM_RECORD_HUGE | POOLMEM_RECORDS_DERIVED |
				 PM_SOURCE_RECORDS;

	ADD(HUGE, huge, .bytes = 1 << 25);
	HOLDER(1, POOLMEM_NODE_CLIENT, 1);
	BUFFER(0, 1 << 25);
	REFERENCE(HELD, 1, 0);
	for (uint32_t types = present; types; types = (types - 1) & present) {
		const struct poolmem_record *record;
		size_t length, at;
		void *report = pm_derive_report(source, source_length, types, &length);
		uint32_t seen = 0;

		for (at = 0; at < length; at += record->length) {
			record = report + at;
			ASSERT_GE(1, seen >> record->type);
			seen |= 1U << record->type;
		}
		EXPECT_EQ(length, at);
		EXPECT_EQ(types, seen);
		free(report);
	}
}

TEST_HARNESS_MAIN
