// SPDX-License-Identifier: GPL-2.0-only
/* Each table in debugfs, for one small scene whose figures are worked out below. */

#include <ctype.h>
#include <sys/prctl.h>

#include <kselftest_harness.h>

#include "lib/bare_client.h"

/*
 * Client 1, in arena 0, holds two tiny buffers, a small one, 8 MiB and a huge
 * one that links the 8 MiB. It has sent a third tiny one and freed a fourth.
 * Client 2 is read-only. Client 3, in arena 1 and with a limit, holds a chunk.
 */
#define FIRST_HOLDS	(2 * 32 + 1024 + 8 * MIB + 20 * MIB)
#define USED		(FIRST_HOLDS + 32 + CHUNK)

FIXTURE(scene) {
	int fd, third;
	uintmax_t id;
	char path[32];
};

FIXTURE_SETUP(scene)
{
	struct poolmem_ioc_message message = {};
	uint64_t run, huge;
	int fd, end;

	if (!in_test_vm() && access(DEBUGFS "/summary", R_OK))
		SKIP(return, DEBUGFS " is out of reach");
	ASSERT_EQ(0, prctl(PR_SET_NAME, "scene"));
	snprintf(self->path, sizeof(self->path), "/tmp/poolmem-scene-XXXXXX");
	fd = bare_attach(.flags = POOLMEM_ATTACH_NAMED | POOLMEM_ATTACH_CREATE,
			 .key = mkstemp(self->path), .arenas = 2, .budget = 128 * MIB, .range = GIB,
			 .pool_flags = POOLMEM_POOL_CLASSIC | POOLMEM_POOL_NO_TRIM);
	self->fd = fd;
	self->id = bare(fd, INFO, info).pool;
	bare(fd, IDENTIFY, identify, .flags = POOLMEM_IDENTIFY_LABEL, .label = "first");

	bare_alloc(fd, 20);
	bare_alloc(fd, 20);
	message.offset = bare_alloc(fd, 20);
	bare(fd, FREE, free, .offset = bare_alloc(fd, 20));
	bare_alloc(fd, 1000);
	run = bare(fd, ALLOC, alloc, .bytes = 5 * MIB, .flags = POOLMEM_ALLOC_COMMIT).offset;
	huge = bare_alloc(fd, 20 * MIB);
	bare(fd, LINK, link, .parent = huge, .child = run);
	ASSERT_EQ(ENOMEM, error_of(raw(fd, ALLOC, alloc, .bytes = GIB)));

	end = raw(fd, CHANNEL, channel, .flags = POOLMEM_END_SEND, .depth = 5, .name = "frames");
	bare(fd, SEND, transfer, .channel = end, .messages = (uintptr_t)&message, .count = 1);

	bare(raw(fd, INVITE, invite, .flags = POOLMEM_CLIENT_READ_ONLY), IDENTIFY, identify,
	     .flags = POOLMEM_IDENTIFY_LABEL, .label = "second");
	self->third = raw(fd, INVITE, invite, .limit = 32 * MIB, .guarantee = MIB);
	bare(self->third, IDENTIFY, identify, .flags = POOLMEM_IDENTIFY_LABEL, .label = "third");
	bare_alloc(self->third, CHUNK);
	bare(self->third, RESERVE, bytes, .bytes = 500);
}

FIXTURE_TEARDOWN(scene)
{
	unlink(self->path);
}

/* The file with one space between words, so that no test depends on a column's width. */
static const char *words_of(uintmax_t id, const char *name)
{
	const char *text = read_text(DEBUGFS "/%ju/%s", id, name);
	static char words[64 * KIB];
	char *end = words;

	require(text);
	for (; *text; text++)
		if (*text != ' ' || (end > words && !isspace(end[-1])))
			*end++ = *text;
	*end = '\0';
	return words;
}

static bool contains(const char *text, const char *part)
{
	if (strstr(text, part))
		return true;
	fprintf(stderr, "# '%s' is not in:\n%s", part, text);
	return false;
}

#define text_of(...) ({					\
	static char text_[KIB];				\
							\
	snprintf(text_, sizeof(text_), __VA_ARGS__);	\
	text_;						\
})

#define EXPECT_TABLE(name, ...) EXPECT_STREQ(text_of(__VA_ARGS__), words_of(self->id, name))
#define EXPECT_IN_TABLE(name, ...) \
	EXPECT_TRUE(contains(words_of(self->id, name), text_of(__VA_ARGS__)))

TEST_F(scene, summary)
{
	EXPECT_IN_TABLE("../summary", "pool clients buffers used cached resident budget name\n");
	EXPECT_IN_TABLE("../summary", "\n%ju 3 7 %ju 0 8388608 134217728 \"%s\"\n", self->id,
			(uintmax_t)USED, self->path);
	ASSERT_EQ(0, unlink(self->path));
	EXPECT_IN_TABLE("../summary", " \"%s\" (deleted)\n", self->path);
}

TEST_F(scene, totals)
{
	const struct poolmem_totals totals = bare_totals(self->fd);

	EXPECT_TABLE("totals",
		     "name \"%s\"\nsize_classes classic\ntrimming off\npage_bytes 8192\n"
		     "chunk_bytes 16777216\nrange_bytes 1073741824\nmax_arenas 2\n"
		     "used_bytes %ju\ncached_bytes 0\nresident_bytes 8388608\npeak_bytes %ju\n"
		     "budget_bytes 134217728\nreserved_bytes 500\nheld_back_bytes 0\n"
		     "metadata_bytes %llu\nbuffers 7\nallocations 8\nfrees 1\nfailures 1\n"
		     "ioctls %llu\nrecalls 0\ntrims 0\ntrimmed_bytes 0\ntrim_ns 0\n"
		     "reclaimed_buffers 0\nreclaimed_bytes 0\nclients 3\ncaches 0\nchannels 1\n"
		     "links 1\nchunks 2\nwaiters 0\nlanes 0\nlane_messages 0\n",
		     self->path, (uintmax_t)USED, (uintmax_t)USED, totals.metadata_bytes,
		     totals.ioctls);
	EXPECT_EQ(USED, totals.used_bytes);
	EXPECT_EQ(USED, totals.peak_bytes);
	EXPECT_EQ(8 * MIB, totals.resident_bytes);
	EXPECT_EQ(1, totals.failures);
}

TEST_F(scene, arenas)
{
	EXPECT_TABLE("arenas",
		     "arena threads allocated kind allocations frees active\n"
		     "- - 20971520 huge 1 0 1\n"
		     "0 1 8389728 tiny 4 1 3\nsmall 1 0 1\nnormal 1 0 1\n"
		     "1 1 16777216 tiny 0 0 0\nsmall 0 0 0\nnormal 1 0 1\n");
}

TEST_F(scene, lists)
{
	EXPECT_TABLE("lists",
		     "arena qInit:0-25 q000:1-50 q025:25-75 q050:50-100 q075:75-100 q100:100\n"
		     "0 0 0 1 0 0 0\n"
		     "1 0 0 0 0 0 1\n");
}

TEST_F(scene, chunks_and_huge)
{
	EXPECT_TABLE("chunks",
		     "chunk offset arena list usage free\n"
		     "0 0x0 0 q025 51%% 8372224\n"
		     "1 0x3000000 1 q100 100%% 0\n");
	EXPECT_TABLE("huge", "offset size\n0x1000000 20971520\n");
}

TEST_F(scene, slabs)
{
	EXPECT_TABLE("slabs",
		     "arena size kind pages slots count used_slots free_slots\n"
		     "0 32 slab 1 256 1 3 253\n"
		     "0 1024 slab 1 8 1 1 7\n"
		     "0 8388608 run 1024 1 1 1 0\n"
		     "1 16777216 run 2048 1 1 1 0\n");
}

TEST_F(scene, clients_and_accounts)
{
	const uintmax_t charged = USED + 500;
	const int pid = getpid();

	EXPECT_TABLE("clients",
		     "client account state caches buffers held cached reserved charged pid command label\n"
		     "1 1 write 0 5 %ju 0 0 %ju %d \"scene\" \"first\"\n"
		     "2 1 read 0 0 0 0 0 %ju %d \"scene\" \"second\"\n"
		     "3 2 write 0 1 16777216 0 500 16777716 %d \"scene\" \"third\"\n",
		     (uintmax_t)FIRST_HOLDS, charged, pid, charged, pid, pid);
	EXPECT_TABLE("accounts",
		     "account parent clients waiters charged peak limit guarantee pid command label\n"
		     "1 0 3 0 %ju %ju 0 0 %d \"scene\" \"first\"\n"
		     "2 1 1 0 16777716 16777716 33554432 1048576 %d \"scene\" \"third\"\n",
		     charged, charged, pid, pid);
}

TEST_F(scene, channels_holders_and_check)
{
	const pid_t pid = getpid();

	EXPECT_TABLE("channels",
		     "channel senders receivers depth queued bytes sent received dropped name\n"
		     "1 1 0 5 1 32 1 0 0 \"frames\"\n");
	EXPECT_TABLE("holders",
		     "holder id held pid command label\n"
		     "client 1 %ju %d \"scene\" \"first\"\n"
		     "channel 1 32 0 \"\" \"frames\"\n"
		     "client 2 0 %d \"scene\" \"second\"\n"
		     "client 3 16777216 %d \"scene\" \"third\"\n",
		     (uintmax_t)FIRST_HOLDS, pid, pid, pid);
	EXPECT_TABLE("check", "structure: ok\nbalance: ok\n");
}

TEST_F(scene, cached_buffers_show_apart)
{
	struct poolmem *pool = poolmem_accept(raw(self->fd, INVITE, invite), NULL);

	ASSERT_EQ(0, poolmem_free(pool, poolmem_alloc(pool, MIB)));
	EXPECT_IN_TABLE("clients", "\n4 1 write 1 0 0 1048576 0 ");
	EXPECT_IN_TABLE("totals", "\nused_bytes %ju\ncached_bytes 1048576\n", (uintmax_t)USED);
}

TEST_F(scene, a_label_stays_text)
{
	bare(self->third, IDENTIFY, identify, .flags = POOLMEM_IDENTIFY_LABEL,
	     .label = "a\n\"\\\033[2J%s\xff");
	EXPECT_IN_TABLE("clients", " \"a\\x0a\\x22\\x5c\\x1b[2J%%s\\xff\"\n");
}

TEST_F(scene, rows_are_as_wide_as_their_heading)
{
	static const char * const names[] = {
		"arenas", "lists", "chunks", "huge", "slabs",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *line = read_text(DEBUGFS "/%ju/%s", self->id, names[i]);
		const size_t width = strcspn(line, "\n");

		for (; *line; line += width + 1) {
			ASSERT_EQ(width, strcspn(line, "\n"))
				TH_LOG("in %s", names[i]);
		}
	}
}

/* The table is longer than a page, and is read in pieces that end in the middle of rows. */
TEST_F(scene, an_open_table_outlives_its_pool)
{
	const int fd = bare_attach(.budget = 4 * GIB);
	const char *path = text_of(DEBUGFS "/%llu/chunks", bare(fd, INFO, info).pool);
	int table, lines = 0;
	char piece[100];
	ssize_t got;

	for (int i = 0; i < 200; i++)
		bare_alloc(fd, CHUNK);
	table = open(path, O_RDONLY);
	ASSERT_LE(0, table);
	close(fd);
	EXPECT_TRUE(eventually(error_of(access(path, F_OK)) == ENOENT));

	while ((got = read(table, piece, sizeof(piece))) > 0)
		while (got--)
			lines += piece[got] == '\n';
	EXPECT_EQ(201, lines);
}

TEST_HARNESS_MAIN
