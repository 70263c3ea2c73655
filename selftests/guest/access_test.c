// SPDX-License-Identifier: GPL-2.0-only
/* Who may join a pool, by file or by invitation, and who may write to it. */

#include <grp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <kselftest_harness.h>

#include "lib/sharing.h"

#define SIZE		(64 * KIB)
#define STRANGER	54321
#define WRITABLE	(PROT_READ | PROT_WRITE)
#define NEEDS_ROOT	"only root can change its user"

/* A named pool with one message waiting in "requests". */
FIXTURE(access) {
	struct place place;
	struct poolmem *pool;
	struct poolmem_message message;
	int requests, answers;
};

FIXTURE_SETUP(access)
{
	make_place(&self->place);
	self->pool = open_pool_at(self->place.path, &(struct poolmem_options){ .budget = 32 * MIB });
	self->message = make_message(self->pool, SIZE, 1);
	self->requests = open_end(self->pool, "requests", O_WRONLY);
	self->answers = open_end(self->pool, "answers", O_RDONLY | O_NONBLOCK);
	ASSERT_EQ(0, send_error(self->pool, self->requests, self->message, POOLMEM_KEEP));
}

FIXTURE_TEARDOWN(access)
{
	EXPECT_TRUE(is_intact(self->message));
	EXPECT_TRUE(books_are_right(self->pool));
	remove_place(&self->place);
}

/* Answers the request with a new buffer, or, as a reader, by forwarding it. */
static void serve(struct poolmem *pool)
{
	struct poolmem_message message;

	require(pool);
	message = receive(pool, open_end(pool, "requests", O_RDONLY | O_NONBLOCK));
	require(is_intact(message));
	if (poolmem_is_writable(pool))
		message = make_message(pool, SIZE, message.tag + 1);
	require(!send_error(pool, open_end(pool, "answers", O_WRONLY), message, 0));
}

/* The device's group lets the user open that, and nothing else of ours. */
static void become_stranger(void)
{
	struct stat device = {};

	stat(POOLMEM_DEVICE, &device);
	require(!setgroups(1, &device.st_gid) && !setgid(STRANGER) && !setuid(STRANGER));
	require(!prctl(PR_SET_DUMPABLE, 1));
}

static int map_error(int fd, int protection)
{
	return mmap(NULL, SIZE, protection, MAP_SHARED, fd, 0) == MAP_FAILED ? errno : 0;
}

static void fail_to_write_the_mapping(void *buffer)
{
	const struct iovec local = { "x", 1 }, remote = { buffer, 1 };

	require(status_of(*(char *)buffer = 0) == 128 + SIGSEGV);
	require(error_of(mprotect(buffer, SIZE, WRITABLE)) == EACCES);
	require(error_of(madvise(buffer, SIZE, MADV_REMOVE)) == EACCES);
	require(error_of(read(open("/dev/zero", O_RDONLY), buffer, SIZE)) == EFAULT);
	require(process_vm_writev(getpid(), &local, 1, &remote, 1, 0) < 0);
	require(pwrite(open("/proc/self/mem", O_RDWR), "x", 1, (uintptr_t)buffer) < 0);

	/* Whether or not this works, it must not make the mapping writable. */
	remap_file_pages(buffer, SIZE, 0, 0, 0);
	require(error_of(mprotect(buffer, SIZE, WRITABLE)) == EACCES);
}

static void fail_to_write_the_descriptor(int fd)
{
	require(map_error(fd, WRITABLE) == EACCES);
	require(error_of(mprotect(mmap(NULL, SIZE, PROT_READ, MAP_SHARED, fd, 0), SIZE,
				  WRITABLE)) == EACCES);
	require(write(fd, "x", 1) < 0 && pwrite(fd, "x", 1, 0) < 0 && ftruncate(fd, 0) < 0);
	require(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, SIZE) < 0);
	require(error_of(raw(fd, ALLOC, alloc, .bytes = 1, .flags = POOLMEM_ALLOC_ZERO)) == EACCES);
	require(error_of(raw(fd, TRIM, trim)) == EACCES);
}

static void fail_to_write(struct poolmem *reader)
{
	const int fd = poolmem_fd(reader);
	void *buffer = receive(reader, open_end(reader, "requests", O_RDONLY)).buffer;

	require(!setrlimit(RLIMIT_CORE, &(struct rlimit){}));
	require(!poolmem_is_writable(reader));
	require(null_error_of(poolmem_alloc(reader, SIZE)) == EACCES);
	require(error_of(poolmem_invite(reader, O_RDWR, NULL)) == EACCES);
	fail_to_write_the_mapping(buffer);
	fail_to_write_the_descriptor(fd);
	fail_to_write_the_descriptor(raw(fd, INVITE, invite));
	fail_to_write_the_descriptor(raw(fd, FORK, plain));
	require(!poolmem_free(reader, buffer));
}

TEST_F(access, a_reader_by_file_cannot_write)
{
	fail_to_write(join(self->place.path, O_RDONLY));
}

TEST_F(access, a_reader_by_invitation_cannot_write)
{
	fail_to_write(reader_of(self->pool));
}

TEST(a_reader_cannot_write_through_an_alias)
{
	struct poolmem *pool = open_pool(.budget = 32 * MIB);
	void *buffer = hand_over(pool, must_alloc(pool, SIZE), reader_of(pool));
	void *alias = mremap(buffer, 0, SIZE, MREMAP_MAYMOVE);

	ASSERT_NE(MAP_FAILED, alias);
	EXPECT_EQ(EACCES, error_of(mprotect(alias, SIZE, WRITABLE)));
	remap_file_pages(alias, SIZE, 0, 0, 0);
	EXPECT_EQ(EACCES, error_of(mprotect(alias, SIZE, WRITABLE)));
}

TEST_F(access, a_reader_receives_and_forwards)
{
	serve(join(self->place.path, O_RDONLY));
	EXPECT_EQ(1, consume(self->pool, self->answers));
}

static int strangers_error(const char *path, mode_t mode, int flags)
{
	require(!chmod(path, mode));
	return status_of((become_stranger(), _exit(open_error(path, flags))));
}

TEST_F(access, the_files_permissions_decide_who_joins)
{
	const char *path = self->place.path;

	if (geteuid())
		SKIP(return, NEEDS_ROOT);
	ASSERT_EQ(0, chown(path, 0, STRANGER + 1));
	if (strangers_error(path, 0606, O_RDWR) == EACCES && !in_test_vm())
		SKIP(return, "only root may open the device");
	EXPECT_EQ(EACCES, strangers_error(path, 0600, O_RDONLY));
	EXPECT_EQ(EACCES, strangers_error(path, 0600, O_RDWR | O_CREAT));
	EXPECT_EQ(EACCES, strangers_error(path, 0602, O_RDWR));
	EXPECT_EQ(EACCES, strangers_error(path, 0604, O_RDWR));
	EXPECT_EQ(0, strangers_error(path, 0604, O_RDONLY));
	EXPECT_EQ(0, strangers_error(path, 0606, O_RDWR));
	ASSERT_EQ(0, chmod(self->place.folder, 0700));
	EXPECT_EQ(EACCES, strangers_error(path, 0606, O_RDONLY));
}

/* Returns in a child that is PID 1, in new PID, mount and IPC namespaces. */
static void enter_container(void)
{
	pid_t init;

	require(!unshare(CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC));
	require(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	init = fork_tied();
	if (init)
		_exit(wait_for(init));
	require(getpid() == 1);
}

static void serve_through_a_bind_mount(const struct place *place, int flags)
{
	enter_container();
	require(!chdir(place->folder) && !mkdir("volume", 0755));
	require(!mount("volume", "volume", "tmpfs", 0, "mode=755"));
	require(!mknod("volume/pool", S_IFREG, 0));
	require(!mount(place->path, "volume/pool", NULL, MS_BIND, NULL));
	if (flags == O_RDONLY) {
		require(!mount(NULL, "volume/pool", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL));
		require(open_error("volume/pool", O_RDWR) == EROFS);
	}
	become_stranger();
	serve(join("volume/pool", flags));
}

TEST_F(access, a_container_joins_through_a_bind_mount)
{
	if (geteuid())
		SKIP(return, NEEDS_ROOT);
	ASSERT_EQ(0, chown(self->place.path, STRANGER, STRANGER));
	ASSERT_EQ(0, status_of(serve_through_a_bind_mount(&self->place, O_RDWR)));
	EXPECT_EQ(2, consume(self->pool, self->answers));
}

TEST_F(access, a_read_only_bind_mount_admits_only_readers)
{
	if (geteuid())
		SKIP(return, NEEDS_ROOT);
	ASSERT_EQ(0, chown(self->place.path, STRANGER, STRANGER));
	ASSERT_EQ(0, status_of(serve_through_a_bind_mount(&self->place, O_RDONLY)));
	EXPECT_EQ(1, consume(self->pool, self->answers));
}

static void serve_in_an_empty_root(const char *root, int invitation)
{
	enter_container();
	require(!chroot(root) && !chdir("/"));
	become_stranger();
	require(access(POOLMEM_DEVICE, F_OK) && access("/pool", R_OK));
	serve(poolmem_accept(invitation, NULL));
}

TEST_F(access, an_invitation_needs_no_path_and_no_device)
{
	const int invitation = poolmem_invite(self->pool, O_RDWR, NULL);

	if (geteuid())
		SKIP(return, NEEDS_ROOT);
	ASSERT_EQ(0, status_of(serve_in_an_empty_root(self->place.folder, invitation)));
	EXPECT_EQ(2, consume(self->pool, self->answers));
}

/* Sends @fd, or receives a descriptor if that is -1. */
static int pass_descriptor(int socket, int fd)
{
	union {
		char room[CMSG_SPACE(sizeof(fd))];
		struct cmsghdr header;
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	require(!(fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0)));
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

TEST_F(access, an_invitation_passes_over_a_unix_socket)
{
	int sockets[2];
	pid_t guest;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets));
	guest = spawn(serve(poolmem_accept(pass_descriptor(sockets[1], -1), NULL)));
	close(pass_descriptor(sockets[0], poolmem_invite(self->pool, O_RDWR, NULL)));
	ASSERT_EQ(0, wait_for(guest));
	EXPECT_EQ(2, consume(self->pool, self->answers));
	EXPECT_TRUE(eventually(stats_of(self->pool).clients == 1));
}

/* The harness owns main(), so the new program starts here, with the invitation as its input. */
static void __attribute__((constructor)) serve_if_executed_as_guest(void)
{
	if (strcmp(program_invocation_name, "guest"))
		return;
	serve(poolmem_accept(STDIN_FILENO, NULL));
	require(fcntl(STDIN_FILENO, F_GETFD) == FD_CLOEXEC);
	_exit(0);
}

static void execute_guest(int invitation)
{
	require(dup2(invitation, STDIN_FILENO) == STDIN_FILENO);
	require(!execl("/proc/self/exe", "guest", NULL));
}

TEST_F(access, an_invitation_survives_exec)
{
	const int invitation = poolmem_invite(self->pool, O_RDONLY, NULL);

	EXPECT_EQ(FD_CLOEXEC, fcntl(invitation, F_GETFD));
	ASSERT_EQ(0, status_of(execute_guest(invitation)));
	EXPECT_EQ(1, consume(self->pool, self->answers));
}

TEST_F(access, a_guest_starts_empty_and_its_limit_can_only_shrink)
{
	struct poolmem *guest = guest_of(self->pool, .limit = MIB);

	EXPECT_FALSE(can_reach(guest, poolmem_address(guest, poolmem_offset(self->pool,
									    self->message.buffer))));
	EXPECT_TRUE(has_room_for_exactly(guest_of(guest), MIB));
	EXPECT_TRUE(has_room_for_exactly(guest_of(guest, .limit = 2 * MIB), MIB));
	EXPECT_TRUE(has_room_for_exactly(guest_of(guest, .limit = SIZE), SIZE));
}

TEST_F(access, bad_invitations)
{
	const int unattached = open(POOLMEM_DEVICE, O_RDWR);

	EXPECT_EQ(EINVAL, error_of(poolmem_invite(self->pool, O_WRONLY, NULL)));
	EXPECT_EQ(EBADF, null_error_of(poolmem_accept(-1, NULL)));
	EXPECT_EQ(ENOTTY, null_error_of(poolmem_accept(self->answers, NULL)));
	EXPECT_EQ(ENOTCONN, null_error_of(poolmem_accept(unattached, NULL)));
	EXPECT_EQ(0, close(unattached));
	EXPECT_EQ(1, stats_of(self->pool).clients);
}

TEST_HARNESS_MAIN
