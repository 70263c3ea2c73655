// SPDX-License-Identifier: GPL-2.0-only
/* vivid, V4L2's virtual camera, captures into pool buffers, which it pins. */

#include <linux/videodev2.h>

#include <kselftest_harness.h>

#include "lib/sharing.h"

#define FRAME_BYTES	(128 * KIB)
#define QUEUED		4
#define KILLS		100

/* The camera's, the channel's, and a viewer's own and inherited ones. */
#define BUDGET		((2 * QUEUED + 4) * FRAME_BYTES)

#define CAPTURE		.type = V4L2_BUF_TYPE_VIDEO_CAPTURE
#define USERPTR		CAPTURE, .memory = V4L2_MEMORY_USERPTR

FIXTURE(camera) {
	struct poolmem *pool;
	int video;
};

FIXTURE_SETUP(camera)
{
	struct v4l2_format format = {
		CAPTURE,
		.fmt.pix = { .width = 320, .height = 180, .pixelformat = V4L2_PIX_FMT_YUYV },
	};
	struct v4l2_streamparm rate = { CAPTURE, .parm.capture.timeperframe = { 1, 60 } };
	struct v4l2_requestbuffers slots = { USERPTR, .count = QUEUED };

	if (!in_test_vm())
		SKIP(return, "it loads a driver, so only in the guest");
	if (access("/dev/video0", F_OK) && system("modprobe -q vivid node_types=1"))
		SKIP(return, "this kernel has no vivid driver: KERNEL=6.1 or 6.12");

	self->video = open("/dev/video0", O_RDWR);
	ASSERT_EQ(0, ioctl(self->video, VIDIOC_S_FMT, &format));
	ASSERT_GE(FRAME_BYTES, format.fmt.pix.sizeimage);
	ASSERT_EQ(0, ioctl(self->video, VIDIOC_S_PARM, &rate));
	ASSERT_EQ(0, ioctl(self->video, VIDIOC_REQBUFS, &slots));
	self->pool = open_pool(.budget = BUDGET, .arenas = 1);
}

FIXTURE_TEARDOWN(camera)
{
}

/* A camera cannot wait for memory: a refusal is a missed frame. */
static bool queue_new_frame(struct poolmem *pool, int video, unsigned int slot)
{
	uint32_t *frame = poolmem_alloc(pool, FRAME_BYTES);
	struct v4l2_buffer buffer = {
		USERPTR, .index = slot, .m.userptr = (uintptr_t)frame, .length = FRAME_BYTES,
	};

	if (!frame)
		return false;
	*frame = 0;
	require(!ioctl(video, VIDIOC_QBUF, &buffer));
	return true;
}

static bool pass_on_a_frame(struct poolmem *pool, int video, int end)
{
	struct v4l2_buffer buffer = { USERPTR };

	require(!ioctl(video, VIDIOC_DQBUF, &buffer));
	require(!(buffer.flags & V4L2_BUF_FLAG_ERROR) && *(uint32_t *)buffer.m.userptr);
	send_buffer(pool, end, (void *)buffer.m.userptr);
	return queue_new_frame(pool, video, buffer.index);
}

struct viewer {
	struct poolmem *pool;
	int end;
	bool *has_frame;
};

static void *view(void *argument)
{
	const struct viewer *viewer = argument;

	receive(viewer->pool, viewer->end);
	__atomic_store_n(viewer->has_frame, true, __ATOMIC_RELEASE);
	pause();
	return NULL;
}

static void view_in_a_thread(struct viewer *viewer)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, view, viewer));
	pause();
}

/* A loaded machine makes the driver skip frames too, so its sequence numbers prove nothing. */
TEST_F_TIMEOUT(camera, misses_no_frame_while_viewers_are_killed, 240)
{
	const struct poolmem_channel_options latest = { .depth = 1, .flags = POOLMEM_DROP_OLDEST };
	struct viewer viewer = { .pool = self->pool, .has_frame = shared_memory(sizeof(bool)) };
	const int type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
	int ends[2];

	ASSERT_EQ(0, poolmem_channel_pair(self->pool, ends, 0, &latest));
	viewer.end = ends[0];
	for (unsigned int slot = 0; slot < QUEUED; slot++)
		ASSERT_TRUE(queue_new_frame(self->pool, self->video, slot));
	ASSERT_EQ(0, ioctl(self->video, VIDIOC_STREAMON, &type));

	for (int kills = 0; kills < KILLS; kills++) {
		pid_t pid;

		*viewer.has_frame = false;
		pid = spawn(kills % 2 ? view_in_a_thread(&viewer) : (void)view(&viewer));
		do {
			ASSERT_TRUE(pass_on_a_frame(self->pool, self->video, ends[1]));
		} while (!__atomic_load_n(viewer.has_frame, __ATOMIC_ACQUIRE));
		kill_and_wait(pid);
	}

	/* The camera still has the same huge page pinned. */
	EXPECT_TRUE(eventually(!stats_of(self->pool).held_back_bytes));
	EXPECT_EQ(0, stats_of(self->pool).failures);
}

/* The driver's pin leaves no trace in the process that made it, and outlives it here. */
TEST_F_TIMEOUT(camera, keeps_a_dead_owners_frame_while_its_file_is_open, 60)
{
	ASSERT_EQ(0, status_of(require(queue_new_frame(self->pool, self->video, 0))));
	ASSERT_TRUE(eventually(stats_of(self->pool).clients == 1));
	EXPECT_FALSE(eventually_within(1, !stats_of(self->pool).held_back_bytes));

	close(self->video);
	EXPECT_TRUE(ends_up_empty(self->pool));
}

TEST_HARNESS_MAIN
