// SPDX-License-Identifier: GPL-2.0-only
/*
 * Clients go away with a direct read in flight, while a survivor has the whole pool pinned.
 *
 * The disk is a dm-delay device that would take longer than the test may.
 * Suspending it lets the reads through, so no step depends on the machine's speed.
 */

#include <kselftest_harness.h>

#include "lib/fixed_buffer.h"
#include "lib/sharing.h"

#define DISK		"poolmem-slow"
#define DISK_PATH	"/dev/mapper/" DISK
#define DISK_TAG	1000
#define POOL_BYTES	(16 * MIB)

enum way {
	LINKED = 1 << 0,	/* only a parent holds the buffer */
	SHARED = 1 << 1,	/* the survivor holds it too, and frees it afterwards */
	HOST_RING = 1 << 2,	/* into the survivor's fixed buffer, so the reader pins nothing */
	THREAD = 1 << 3,	/* submitted by a thread that never calls the library */
	CLOSES = 1 << 4,	/* the process lives on */
	EXECS = 1 << 5,
	READ_ONLY = 1 << 6,	/* a write from the buffer, by a client that may only read */
};

struct scene {
	const char *name;
	size_t size;
	unsigned int way;

	struct poolmem *pool;
	struct io_uring host_ring;
	char **buffer;
	pid_t victim;
	int go[2];
};

static struct scene scenes[] = {
	{ .name = "slab slot", .size = 4 * KIB },
	{ .name = "run", .size = 64 * KIB },
	{ .name = "linked child", .size = 64 * KIB, .way = LINKED },
	{ .name = "shared", .size = 64 * KIB, .way = SHARED },
	{ .name = "shared child", .size = 64 * KIB, .way = SHARED | LINKED },
	{ .name = "inherited ring", .size = 64 * KIB, .way = HOST_RING },
	{ .name = "inherited ring, thread", .size = 64 * KIB, .way = HOST_RING | THREAD },
	{ .name = "close", .size = 64 * KIB, .way = CLOSES },
	{ .name = "close, inherited ring", .size = 64 * KIB, .way = CLOSES | HOST_RING },
	{ .name = "exec", .size = 64 * KIB, .way = EXECS | THREAD },
	{ .name = "read-only", .size = 64 * KIB, .way = READ_ONLY | SHARED },
};

#define for_each_scene(scene) \
	for (struct scene *scene = scenes; scene < scenes + ARRAY_SIZE(scenes); scene++)

static void run(const char *command)
{
	require(!system(command));
}

FIXTURE(late_io) {};

FIXTURE_SETUP(late_io)
{
	static char data[64 * KIB];
	int backing;

	if (!in_test_vm())
		SKIP(return, "it sets up block devices, so only in the guest");
	if (access("/dev/ram0", F_OK))
		run("modprobe -a brd dm-delay");
	backing = open("/dev/ram0", O_WRONLY | O_SYNC);
	fill_pattern(data, sizeof(data), DISK_TAG);
	ASSERT_EQ(sizeof(data), write(backing, data, sizeof(data)));
	close(backing);

	setenv("DM_DISABLE_UDEV", "1", 1);
	run("dmsetup create " DISK " --table '0 2048 delay /dev/ram0 0 1000000'");
}

FIXTURE_TEARDOWN(late_io)
{
	run("dmsetup suspend --nolockfs " DISK " && dmsetup remove --retry " DISK);
}

static unsigned int requests_in_flight(void)
{
	FILE *status = popen("dmsetup status " DISK, "r");
	unsigned int reads, writes;

	require(status && fscanf(status, "%*u %*u delay %u %u", &reads, &writes) == 2);
	require(!pclose(status));
	return reads + writes;
}

static void *submit(void *argument)
{
	struct scene *scene = argument;
	const int disk = open(DISK_PATH, O_RDWR | O_DIRECT | O_CLOEXEC);
	struct io_uring own, *ring = scene->way & HOST_RING ? &scene->host_ring : &own;
	struct io_uring_sqe *request;

	require(disk >= 0 && (ring != &own || !io_uring_queue_init(1, &own, 0)));
	request = io_uring_get_sqe(ring);
	if (scene->way & READ_ONLY)
		io_uring_prep_write(request, disk, *scene->buffer, scene->size, MIB / 2);
	else if (ring == &own)
		io_uring_prep_read(request, disk, *scene->buffer, scene->size, 0);
	else
		io_uring_prep_read_fixed(request, disk, *scene->buffer, scene->size, 0, 0);
	require(io_uring_submit(ring) == 1);
	if (scene->way & THREAD)
		pause();
	return NULL;
}

/* Returns what to free to be rid of the buffer. */
static void *make_buffer(struct scene *scene)
{
	void *buffer = must_alloc(scene->pool, scene->size), *parent;

	*scene->buffer = buffer;
	if (!(scene->way & LINKED))
		return buffer;
	parent = must_alloc(scene->pool, scene->size);
	require(!poolmem_link(scene->pool, parent, buffer) && !poolmem_free(scene->pool, buffer));
	return parent;
}

static void be_victim(struct scene *scene)
{
	struct scene own = *scene;
	char *view, go;
	pthread_t thread;

	if (!(scene->way & SHARED))
		make_buffer(scene);
	view = *scene->buffer;
	own.buffer = &view;
	if (scene->way & READ_ONLY)
		view = hand_over(scene->pool, view, reader_of(scene->pool));

	if (scene->way & THREAD)
		require(!pthread_create(&thread, NULL, submit, &own));
	else
		submit(&own);

	require(read(scene->go[0], &go, 1) == 1);
	if (scene->way & EXECS)
		execlp("sleep", "sleep", "1000", NULL);
	poolmem_close(scene->pool);
	pause();
}

/* Later victims inherit the pools of earlier scenes, but nothing is held in those by then. */
static void lose_a_client(struct __test_metadata *_metadata, struct scene *scene)
{
	const unsigned int earlier = scene - scenes;
	void *shared = NULL;

	scene->pool = open_pool(.budget = POOL_BYTES, .range = POOL_BYTES,
				.flags = POOLMEM_PREALLOCATE | POOLMEM_NO_CACHE);
	scene->buffer = shared_memory(sizeof(*scene->buffer));
	register_fixed(&scene->host_ring, poolmem_base(scene->pool), POOL_BYTES);
	ASSERT_EQ(0, pipe(scene->go));
	if (scene->way & SHARED)
		shared = make_buffer(scene);

	scene->victim = spawn(be_victim(scene));
	ASSERT_TRUE(eventually(requests_in_flight() == earlier + 1));
	if (scene->way & (CLOSES | EXECS))
		require(write(scene->go[1], "", 1) == 1);
	else
		kill_and_wait(scene->victim);
	ASSERT_TRUE(eventually(stats_of(scene->pool).clients == 1));
	ASSERT_EQ(0, poolmem_free(scene->pool, shared));

	EXPECT_TRUE(has_room_for_exactly(scene->pool, POOL_BYTES))
		TH_LOG("%s: the budget has not come back", scene->name);
}

/* Each request that finds the range full makes the kernel look again at what it holds back. */
static bool is_handed_out_again(struct scene *scene)
{
	bool found = false;
	char *heir;

	while ((heir = poolmem_alloc(scene->pool, scene->size)))
		found |= heir == *scene->buffer;
	require(errno == ENOMEM && !poolmem_free_all(scene->pool));
	return found;
}

/* In the pool or on the disk. It shows that the request was still to be carried out. */
static bool has_data_arrived(const struct scene *scene)
{
	static char written[64 * KIB] __attribute__((aligned(4096)));
	int backing;

	if (!(scene->way & READ_ONLY))
		return has_pattern(*scene->buffer, scene->size, DISK_TAG);

	backing = open("/dev/ram0", O_RDONLY | O_DIRECT);
	require(pread(backing, written, sizeof(written), MIB / 2) == sizeof(written));
	close(backing);
	return has_pattern(written, sizeof(written), 1);
}

TEST_F_TIMEOUT(late_io, never_reaches_the_next_owner, 240)
{
	for_each_scene(scene)
		lose_a_client(_metadata, scene);

	for_each_scene(scene) {
		EXPECT_FALSE(is_handed_out_again(scene))
			TH_LOG("%s: reused too early", scene->name);
		EXPECT_LE(scene->size, stats_of(scene->pool).held_back_bytes);
		EXPECT_TRUE(books_are_right(scene->pool));
		fill_pattern(*scene->buffer, scene->size, 1);
	}

	run("dmsetup suspend --nolockfs " DISK);

	for_each_scene(scene) {
		EXPECT_TRUE(eventually(has_data_arrived(scene)))
			TH_LOG("%s: the request was lost", scene->name);
		/* A process that lives on could start more I/O. */
		if (scene->way & CLOSES)
			kill_and_wait(scene->victim);
	}
	for_each_scene(scene) {
		EXPECT_TRUE(ends_up_empty(scene->pool))
			TH_LOG("%s: still held back for the survivor's pins", scene->name);
		if (scene->way & EXECS)
			kill_and_wait(scene->victim);
	}
}

TEST_HARNESS_MAIN
