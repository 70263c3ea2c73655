// SPDX-License-Identifier: GPL-2.0-only
/*
 * scaling SEED [POOLMEMCTL]: nanoseconds for each operation, in pools of different sizes.
 *
 * The pools are filled, untouched, with log-uniform sizes from 32 KiB to 4 MiB.
 */

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/poolmem.h>
#include <poolmem.h>

#include "measure.h"

#define STEPS		4096
#define BATCH		64
#define MAX_BUFFERS	20000
#define TEARDOWNS	15

struct scene {
	char path[sizeof("/dev/shm/poolmem-bench-XXXXXX")];
	char *poolmemctl;
	struct poolmem *pool;		/* the one that is timed; the filler holds the bulk */
	int filler, ends[2];
	uint64_t id, offsets[MAX_BUFFERS];
	size_t count;
	size_t sizes[STEPS], picks[STEPS], step;
	size_t size;
};

static uint64_t raw_alloc(int fd, size_t size, uint64_t *offsets, size_t count)
{
	struct poolmem_ioc_alloc request = {
		.size = sizeof(request), .bytes = size, .count = count,
		.offsets = (uintptr_t)offsets,
	};

	must(!ioctl(fd, POOLMEM_IOC_ALLOC, &request));
	return request.offset;
}

static void raw_free(int fd, uint64_t offset, size_t count)
{
	struct poolmem_ioc_free request = {
		.size = sizeof(request), .offset = offset, .count = count,
	};

	must(ioctl(fd, POOLMEM_IOC_FREE, &request) == (int)count);
}

static void library_pair(struct scene *scene)
{
	must(!poolmem_free(scene->pool, poolmem_alloc(scene->pool, scene->size)));
}

static void ioctl_pair(struct scene *scene)
{
	raw_free(scene->filler, raw_alloc(scene->filler, scene->size, NULL, 0), 0);
}

static void ioctl_replace(struct scene *scene)
{
	const size_t step = scene->step++ % STEPS;
	uint64_t *offset = &scene->offsets[(scene->picks[step] + scene->step) % scene->count];

	raw_free(scene->filler, *offset, 0);
	*offset = raw_alloc(scene->filler, scene->sizes[step], NULL, 0);
}

static void ioctl_batch(struct scene *scene)
{
	uint64_t offsets[BATCH];

	raw_alloc(scene->filler, scene->size, offsets, BATCH);
	raw_free(scene->filler, (uintptr_t)offsets, BATCH);
}

static void send_and_receive(struct scene *scene)
{
	struct poolmem_message message = { .buffer = poolmem_alloc(scene->pool, scene->size) };

	must(poolmem_send(scene->pool, scene->ends[1], &message, 1, 0) == 1);
	must(poolmem_recv(scene->pool, scene->ends[0], &message, 1, 0) == 1);
	must(!poolmem_free(scene->pool, message.buffer));
}

static void open_and_close(struct scene *scene)
{
	struct poolmem *pool = poolmem_open(scene->path, O_RDWR, NULL);

	must(pool);
	poolmem_close(pool);
}

static void reap(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0) == child && !status);
}

static void fork_and_exit(struct scene *scene __attribute__((unused)))
{
	const pid_t child = fork();

	if (!child)
		_exit(0);
	reap(child);
}

static void get_stats(struct scene *scene)
{
	struct poolmem_stats stats;

	must(!poolmem_get_stats(scene->pool, &stats));
}

static int open_debugfs(const struct scene *scene, const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/debug/poolmem/%ju/%s", (uintmax_t)scene->id,
		 name);
	return open(path, O_RDONLY);
}

static void read_debugfs(const struct scene *scene, const char *name)
{
	const int fd = open_debugfs(scene, name);
	char text[16 * KIB];

	must(fd >= 0);
	while (read(fd, text, sizeof(text)) > 0)
		;
	close(fd);
}

static void read_totals(struct scene *scene)
{
	read_debugfs(scene, "totals");
}

static void read_chunks(struct scene *scene)
{
	read_debugfs(scene, "chunks");
}

static void run_poolmemctl(struct scene *scene)
{
	char show[] = "show";
	char *const arguments[] = { scene->poolmemctl, show, scene->path, NULL };
	posix_spawn_file_actions_t actions;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	must(!posix_spawn(&child, scene->poolmemctl, &actions, NULL, arguments, environ));
	posix_spawn_file_actions_destroy(&actions);
	reap(child);
}

struct repeated {
	struct scene *scene;
	void (*operation)(struct scene *scene);
};

static void repeat(void *context, size_t count)
{
	const struct repeated *repeated = context;

	while (count--)
		repeated->operation(repeated->scene);
}

static double time_operation(struct scene *scene, void (*operation)(struct scene *), size_t size)
{
	scene->size = size;
	return time_each(repeat, &(struct repeated){ scene, operation });
}

static double time_teardown(const struct scene *scene, size_t buffers)
{
	double each[TEARDOWNS];
	size_t round, i;

	for (round = 0; round < TEARDOWNS; round++) {
		const int client = poolmem_invite(scene->pool, O_RDWR, NULL);
		uint64_t began;

		for (i = 0; i < buffers; i++)
			raw_alloc(client, 4 * KIB, NULL, 0);
		began = now_ns();
		close(client);
		each[round] = now_ns() - began;
	}
	return percentile(each, TEARDOWNS, 50);
}

static double time_fork_holding(struct scene *scene, size_t buffers)
{
	double time;

	while (buffers--)
		must(poolmem_alloc(scene->pool, 4 * KIB));
	time = time_operation(scene, fork_and_exit, 0);
	must(!poolmem_free_all(scene->pool));
	return time;
}

/* Each of the other clients holds buffers and has a warm cache. They live in another process. */
static pid_t start_others(const struct scene *scene, size_t count)
{
	int ready[2];
	pid_t child;
	char byte;

	must(!pipe(ready));
	child = fork();
	if (child) {
		close(ready[1]);
		must(read(ready[0], &byte, 1) == 1);
		close(ready[0]);
		return child;
	}

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (count--) {
		struct poolmem *pool = poolmem_open(scene->path, O_RDWR, NULL);

		must(pool && poolmem_alloc(pool, KIB) && poolmem_alloc(pool, KIB));
	}
	must(write(ready[1], "", 1) == 1);
	for (;;)
		pause();
}

static void set_stage(struct scene *scene, uint64_t bytes)
{
	struct poolmem_ioc_info info = { .size = sizeof(info) };
	uint64_t filled;
	size_t i;

	scene->pool = poolmem_open(scene->path, O_RDWR | O_CREAT | O_EXCL,
				   &(struct poolmem_options){ .budget = 16 * GIB });
	must(scene->pool && !poolmem_channel_pair(scene->pool, scene->ends, 0, NULL));
	scene->filler = poolmem_invite(scene->pool, O_RDWR, NULL);
	must(!ioctl(scene->filler, POOLMEM_IOC_INFO, &info));
	scene->id = info.pool;

	for (i = 0; i < STEPS; i++) {
		scene->sizes[i] = log_uniform(32 * KIB, 4 * MIB);
		scene->picks[i] = random_below(MAX_BUFFERS);
	}
	for (filled = 0, i = 0; filled < bytes; filled += scene->sizes[i++ % STEPS]) {
		must(i < MAX_BUFFERS);
		scene->offsets[i] = raw_alloc(scene->filler, scene->sizes[i % STEPS], NULL, 0);
	}
	scene->count = i;
}

static void measure(struct scene *scene, uint64_t gib, size_t clients)
{
	char label[sizeof("99 GiB, 999 clients")];
	pid_t others;
	int debugfs;

	set_stage(scene, gib * GIB);
	/* This process has two, and the other one a fork of one of those. */
	others = start_others(scene, clients - 3);
	snprintf(label, sizeof(label), "%u GiB, %u clients", (unsigned int)gib % 100,
		 (unsigned int)clients % 1000);

#define ROW(name, time) figure(time, "%s|%s", name, label)
	ROW("library pair, 256 B", time_operation(scene, library_pair, 256));
	ROW("ioctl pair, 256 B", time_operation(scene, ioctl_pair, 256));
	ROW("ioctl pair, 3 MB", time_operation(scene, ioctl_pair, 3000000));
	ROW("ioctl pair, 38 MB", time_operation(scene, ioctl_pair, 38000000));
	ROW("ioctl pair, random replacement", time_operation(scene, ioctl_replace, 0));
	ROW("ioctl pair in batches of 64, 256 B", time_operation(scene, ioctl_batch, 256) / BATCH);
	ROW("ioctl pair in batches of 64, 64 KiB",
	    time_operation(scene, ioctl_batch, 64 * KIB) / BATCH);
	ROW("alloc, send, receive, free", time_operation(scene, send_and_receive, 256));
	ROW("open and close", time_operation(scene, open_and_close, 0));
	ROW("fork and exit, holding nothing", time_fork_holding(scene, 0));
	ROW("fork and exit, holding 10,000", time_fork_holding(scene, 10000));
	ROW("teardown of 1,000 buffers", time_teardown(scene, 1000));
	ROW("teardown of 10,000 buffers", time_teardown(scene, 10000));
	ROW("statistics", time_operation(scene, get_stats, 0));
	debugfs = open_debugfs(scene, "totals");
	if (debugfs >= 0) {
		close(debugfs);
		ROW("debugfs totals", time_operation(scene, read_totals, 0));
		ROW("debugfs chunks", time_operation(scene, read_chunks, 0));
	}
	if (scene->poolmemctl)
		ROW("poolmemctl show", time_operation(scene, run_poolmemctl, 0));

	must(!kill(others, SIGKILL) && waitpid(others, NULL, 0) == others);
	close(scene->filler);
	close(scene->ends[0]);
	close(scene->ends[1]);
	poolmem_close(scene->pool);
}

int main(int argc, char **argv)
{
	static struct scene scene = { .path = "/dev/shm/poolmem-bench-XXXXXX" };

	seed_random(argv[1]);
	scene.poolmemctl = argc > 2 ? argv[2] : NULL;
	must(mkstemp(scene.path) >= 0);
	measure(&scene, 1, 10);
	measure(&scene, 10, 10);
	measure(&scene, 1, 100);
	unlink(scene.path);
	return 0;
}
