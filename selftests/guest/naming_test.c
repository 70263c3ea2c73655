// SPDX-License-Identifier: GPL-2.0-only
/* A pool's name is a file. */

#include <kselftest_harness.h>

#include "lib/sharing.h"

#define CREATE	(O_RDWR | O_CREAT)
#define RACERS	8

FIXTURE(name) {
	struct place place;
	const char *path;
};

FIXTURE_SETUP(name)
{
	make_place(&self->place);
	self->path = self->place.path;
	ASSERT_EQ(0, chdir(self->place.folder));
}

FIXTURE_TEARDOWN(name)
{
	remove_place(&self->place);
}

static struct stat stat_of(const char *path)
{
	struct stat status;

	require(!stat(path, &status));
	return status;
}

static bool is_reported_deleted(struct poolmem *pool, const char *path)
{
	size_t length;
	struct poolmem_pool_record *record = poolmem_report(pool, 1 << POOLMEM_RECORD_POOL,
							    &length);
	bool is_deleted;

	require(record && !strcmp(record->path, path));
	is_deleted = record->flags & POOLMEM_POOL_DELETED;
	free(record);
	return is_deleted;
}

TEST_F(name, joiners_see_the_same_bytes_and_the_file_stays_empty)
{
	struct poolmem *creator = join(self->path, CREATE), *joiner = join(self->path, O_RDWR);
	const struct poolmem_message message = make_message(creator, MIB, 1);

	EXPECT_TRUE(has_pattern(poolmem_address(joiner, poolmem_offset(creator, message.buffer)),
				MIB, 1));
	EXPECT_EQ(2, stats_of(joiner).clients);
	EXPECT_EQ(0, stat_of(self->path).st_size);
}

TEST_F(name, every_path_to_the_inode_names_the_pool)
{
	const uint64_t id = pool_id(join(self->path, CREATE));

	ASSERT_EQ(0, link("pool", "hard"));
	ASSERT_EQ(0, rename("pool", "moved"));
	ASSERT_EQ(0, symlink("moved", "soft"));
	EXPECT_EQ(id, pool_id(join("hard", O_RDWR)));
	EXPECT_EQ(id, pool_id(join("moved", O_RDWR)));
	EXPECT_EQ(id, pool_id(join("soft", O_RDONLY)));
	EXPECT_NE(id, pool_id(join("another", CREATE)));
}

TEST_F(name, the_creators_options_hold)
{
	const struct poolmem_options first = { .budget = 32 * MIB, .mode = 0640 };
	const struct poolmem_options second = { .budget = 64 * MIB, .mode = 0666 };

	open_pool_at(self->path, &first);
	EXPECT_EQ(32 * MIB, stats_of(open_pool_at(self->path, &second)).budget_bytes);
	EXPECT_EQ(0640, stat_of(self->path).st_mode & 07777);
}

TEST_F(name, the_mode_ignores_the_umask)
{
	umask(0);
	join("private", CREATE);
	EXPECT_EQ(0600, stat_of("private").st_mode & 07777);
	umask(077);
	open_pool_at("public", &(struct poolmem_options){ .mode = 0664 });
	EXPECT_EQ(0664, stat_of("public").st_mode & 07777);
}

TEST_F(name, exclusive_creation_is_about_the_pool_not_the_file)
{
	struct poolmem *pool = join(self->path, CREATE | O_EXCL);

	EXPECT_EQ(EEXIST, open_error(self->path, CREATE | O_EXCL));
	poolmem_close(pool);
	EXPECT_EQ(ENOENT, open_error(self->path, O_RDWR));
	EXPECT_EQ(0, open_error(self->path, CREATE | O_EXCL));
}

TEST_F(name, a_reader_creates_nothing)
{
	EXPECT_EQ(EACCES, open_error(self->path, O_RDONLY | O_CREAT));
	EXPECT_EQ(ENOENT, error_of(access(self->path, F_OK)));
	poolmem_close(join(self->path, CREATE));
	EXPECT_EQ(EACCES, open_error(self->path, O_RDONLY | O_CREAT));
}

TEST_F(name, bad_names_and_flags)
{
	ASSERT_EQ(0, mkfifo("fifo", 0600));
	EXPECT_EQ(EISDIR, open_error(".", CREATE));
	EXPECT_EQ(EISDIR, open_error(".", O_RDONLY));
	EXPECT_EQ(ENODEV, open_error("/dev/null", CREATE));
	EXPECT_EQ(ENODEV, open_error("fifo", CREATE));
	EXPECT_EQ(ENODEV, open_error("fifo", O_RDONLY));
	EXPECT_EQ(ENOENT, open_error("", CREATE));
	EXPECT_EQ(ENOENT, open_error("missing/pool", CREATE));
	EXPECT_EQ(ENOENT, open_error("pool", O_RDWR));
	EXPECT_EQ(EINVAL, open_error("pool", O_WRONLY | O_CREAT));
	EXPECT_EQ(EINVAL, open_error("pool", O_RDWR | O_EXCL));
	EXPECT_EQ(EINVAL, open_error("pool", CREATE | O_TRUNC));
	EXPECT_EQ(EINVAL, open_error(NULL, O_RDONLY));
	EXPECT_EQ(ENOENT, error_of(access("pool", F_OK)));
}

TEST_F(name, a_file_made_again_names_a_new_pool)
{
	struct poolmem *old = join(self->path, CREATE), *new;
	const struct poolmem_message message = make_message(old, 100, 1);

	EXPECT_FALSE(is_reported_deleted(old, self->path));
	ASSERT_EQ(0, unlink(self->path));
	EXPECT_EQ(ENOENT, open_error(self->path, O_RDWR));

	new = join(self->path, CREATE | O_EXCL);
	EXPECT_EQ(0, stats_of(new).used_bytes);
	EXPECT_TRUE(is_reported_deleted(old, self->path));
	EXPECT_FALSE(is_reported_deleted(new, self->path));
	churn(new, 100);
	churn(old, 100);
	EXPECT_TRUE(is_intact(message));
}

TEST_F(name, an_open_channel_keeps_the_pool)
{
	struct poolmem *pool = join(self->path, CREATE);
	const int receiver = open_end(pool, "frames", O_RDONLY);
	const int sender = open_end(pool, "frames", O_WRONLY);

	send_new(pool, sender, 100, 7);
	close(sender);
	poolmem_close(pool);

	pool = join(self->path, O_RDONLY);
	EXPECT_EQ(7, consume(pool, receiver));
	poolmem_close(pool);
	close(receiver);
	EXPECT_EQ(ENOENT, open_error(self->path, O_RDONLY));
}

static void wait_and_consume(const char *path)
{
	struct poolmem *pool = poolmem_open(path, O_RDONLY,
					    &(struct poolmem_options){ .wait_ms = FOR_EVER });

	require(pool && consume(pool, open_end(pool, "frames", O_RDONLY)) == 7);
}

TEST_F(name, a_reader_waits_even_if_the_file_is_replaced)
{
	struct poolmem *pool;
	pid_t reader;

	poolmem_close(join(self->path, CREATE));
	reader = spawn(wait_and_consume(self->path));
	ASSERT_TRUE(falls_asleep(reader));
	ASSERT_EQ(0, unlink(self->path));
	pool = join(self->path, CREATE);
	send_new(pool, open_end(pool, "frames", O_WRONLY), 100, 7);
	EXPECT_EQ(0, wait_for(reader));
}

TEST_F(name, waiting_times_out)
{
	const struct poolmem_options options = { .wait_ms = 50 };
	const uint64_t start = now_ms();

	EXPECT_EQ(ETIMEDOUT, null_error_of(poolmem_open(self->path, O_RDONLY, &options)));
	EXPECT_GE(now_ms() - start, 50);
	EXPECT_EQ(EISDIR, null_error_of(poolmem_open(".", O_RDONLY, &options)));
}

/* Each racer sends its number, which is 0 if it lost an exclusive creation, and stays. */
static void race_to_create(const char *path, int flags, pthread_barrier_t *start)
{
	struct poolmem *pool;
	bool has_won;

	pthread_barrier_wait(start);
	pool = poolmem_open(path, flags, NULL);
	has_won = pool;
	require(pool || errno == EEXIST);
	pool = pool ?: join(path, O_RDWR);
	send_new(pool, open_end(pool, "roll call", O_WRONLY), 100, has_won);
	raise(SIGSTOP);
}

static unsigned int count_winners(const char *path, int flags)
{
	pthread_barrier_t *start = shared_memory(sizeof(*start));
	pthread_barrierattr_t attributes;
	unsigned int winners = 0;
	struct poolmem *pool;
	pid_t racers[RACERS];
	int roll_call;

	pthread_barrierattr_init(&attributes);
	pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(start, &attributes, RACERS);
	for (int i = 0; i < RACERS; i++)
		racers[i] = spawn(race_to_create(path, flags, start));
	for (int i = 0; i < RACERS; i++)
		require(has_stopped(racers[i]));

	pool = join(path, O_RDONLY);
	require(stats_of(pool).clients == RACERS + 1);
	roll_call = open_end(pool, "roll call", O_RDONLY | O_NONBLOCK);
	for (int i = 0; i < RACERS; i++) {
		winners += consume(pool, roll_call);
		kill_and_wait(racers[i]);
	}
	require(ends_up_empty(pool) && !unlink(path));
	close(roll_call);
	poolmem_close(pool);
	return winners;
}

TEST_F_TIMEOUT(name, racing_creators_end_up_in_one_pool, 120)
{
	for (int round = 0; round < 3; round++) {
		EXPECT_EQ(RACERS, count_winners(self->path, CREATE));
		EXPECT_EQ(1, count_winners(self->path, CREATE | O_EXCL));
	}
}

/* It does little but create, so that is where most signals find it. */
static void create_for_ever(const char *path, int started)
{
	require(write(started, "", 1) == 1);
	for (;;) {
		unlink(path);
		poolmem_close(join(path, CREATE | O_EXCL));
	}
}

TEST_F_TIMEOUT(name, a_killed_creator_leaves_nothing_half_made, 120)
{
	uint64_t random = test_seed();
	int started[2];
	char byte;

	ASSERT_EQ(0, pipe(started));
	for (unsigned int round = 0; round < scaled(100); round++) {
		const pid_t creator = spawn(create_for_ever(self->path, started[1]));
		struct poolmem *first, *second;

		ASSERT_EQ(1, read(started[0], &byte, 1));
		usleep(next_random(&random) % 4000);
		kill_and_wait(creator);

		first = join(self->path, CREATE);
		second = join(self->path, O_RDWR);
		ASSERT_EQ(0, poolmem_free(second, hand_over(first, must_alloc(first, 100), second)));
		ASSERT_TRUE(eventually(stats_of(first).clients == 2));
		ASSERT_TRUE(ends_up_empty(first));
		poolmem_close(first);
		poolmem_close(second);
	}
}

TEST_HARNESS_MAIN
