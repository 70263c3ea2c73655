// SPDX-License-Identifier: GPL-2.0-only
/* SQLite, with its allocator replaced by poolmem's hooks. */
#include <sqlite3.h>

#include "kselftest_harness.h"
#include "lib/common.h"

static struct poolmem *pool;

static void *hook_malloc(int size)
{
	return poolmem_alloc(pool, size);
}

static void hook_free(void *buffer)
{
	require(!poolmem_free(pool, buffer));
}

static void *hook_realloc(void *buffer, int size)
{
	return poolmem_realloc(pool, buffer, size);
}

static int hook_size(void *buffer)
{
	return poolmem_usable_size(pool, buffer);
}

static int hook_roundup(int size)
{
	return size;
}

static int hook_init(void *unused __attribute__((unused)))
{
	return SQLITE_OK;
}

/* The first value that the statement gives, valid until the next call. */
static const char *ask(sqlite3 *db, const char *sql)
{
	static char answer[64];
	sqlite3_stmt *statement;

	require(sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK);
	require(sqlite3_step(statement) == SQLITE_ROW);
	snprintf(answer, sizeof(answer), "%s", sqlite3_column_text(statement, 0));
	sqlite3_finalize(statement);
	return answer;
}

FIXTURE(sqlite) {
};

FIXTURE_SETUP(sqlite)
{
	static const sqlite3_mem_methods hooks = {
		.xMalloc = hook_malloc, .xFree = hook_free, .xRealloc = hook_realloc,
		.xSize = hook_size, .xRoundup = hook_roundup, .xInit = hook_init,
	};

	pool = open_pool(.budget = 256 * MIB);
	ASSERT_EQ(SQLITE_OK, sqlite3_config(SQLITE_CONFIG_MALLOC, &hooks));
}

FIXTURE_TEARDOWN(sqlite)
{
	poolmem_close(pool);
}

TEST_F_TIMEOUT(sqlite, builds_an_indexed_table_and_leaves_nothing, 240)
{
	static const char build[] =
		"CREATE TABLE items(id INTEGER PRIMARY KEY, name TEXT);"
		"CREATE INDEX by_name ON items(name);"
		"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)\n"
		"INSERT INTO items SELECT i, 'item ' || i FROM n";
	sqlite3 *db;

	ASSERT_EQ(SQLITE_OK, sqlite3_open(":memory:", &db));
	EXPECT_TRUE(poolmem_contains(pool, db));
	ASSERT_EQ(SQLITE_OK, sqlite3_exec(db, build, NULL, NULL, NULL));
	EXPECT_GT(stats_of(pool).used_bytes, 2 * MIB);

	EXPECT_STREQ("5000050000", ask(db, "SELECT sum(id) FROM items"));
	EXPECT_STREQ("777", ask(db, "SELECT id FROM items WHERE name = 'item 777'"));
	EXPECT_STREQ("988895", ask(db, "SELECT length(group_concat(name, '')) FROM items"));
	EXPECT_STREQ("ok", ask(db, "PRAGMA integrity_check"));

	ASSERT_EQ(SQLITE_OK, sqlite3_close(db));
	ASSERT_EQ(SQLITE_OK, sqlite3_shutdown());
	EXPECT_EQ(0, stats_of(pool).used_bytes);
	EXPECT_TRUE(books_are_right(pool));
}

TEST_HARNESS_MAIN
