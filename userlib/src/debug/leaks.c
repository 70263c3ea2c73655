// SPDX-License-Identifier: MIT
/* Leak reports: copied under the lock, then grouped and written outside it. */

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "leaks.h"
#include "tracker.h"

struct snapshot {
	struct snapshot *next;
	uint64_t pool_id, taken_ns, bytes;
	unsigned int sample_one_in;
	size_t count;
	struct pm_held buffers[];
};

/* Buffers from one call stack, oldest first. */
struct group {
	const struct pm_held *buffers;
	size_t count;
	uint64_t bytes;
};

static bool reports_at_exit;

static bool detects_leaks(const struct poolmem *pool)
{
	return pool->tracker && pool->tracker->sample_one_in;
}

/* Under the lock. twalk() passes no context, and musl has no twalk_r(). */
static struct snapshot *being_taken;

static void copy_one(const void *node, VISIT visit, int depth __attribute__((unused)))
{
	const struct pm_held *held = *(const struct pm_held *const *)node;

	if ((visit == postorder || visit == leaf) && held->trace) {
		being_taken->buffers[being_taken->count++] = *held;
		being_taken->bytes += held->size;
	}
}

/* Needs the lock. */
static struct snapshot *take_snapshot(const struct poolmem *pool)
{
	const struct pm_tracker *tracker = pool->tracker;
	struct snapshot *snapshot =
		calloc(1, sizeof(*snapshot) + tracker->held_count * sizeof(struct pm_held));

	if (snapshot) {
		snapshot->pool_id = pool->id;
		snapshot->taken_ns = pm_now_ns();
		snapshot->sample_one_in = tracker->sample_one_in;
		being_taken = snapshot;
		twalk(tracker->held, copy_one);
		being_taken = NULL;
	}
	return snapshot;
}

static int compare_origins(const struct pm_held *a, const struct pm_held *b)
{
	return PM_COMPARE((uintptr_t)a->trace, (uintptr_t)b->trace) ?:
	       PM_COMPARE(a->is_inherited, b->is_inherited);
}

static int by_origin_then_age(const void *left, const void *right)
{
	const struct pm_held *a = left, *b = right;

	return compare_origins(a, b) ?: PM_COMPARE(a->since_ns, b->since_ns);
}

static int largest_first(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return PM_COMPARE(b->bytes, a->bytes) ?: PM_COMPARE(a->buffers->since_ns, b->buffers->since_ns);
}

/* @groups is zeroed, and has room for one for each buffer. Returns how many there are. */
static size_t make_groups(struct snapshot *snapshot, struct group *groups)
{
	size_t count = 0;

	qsort(snapshot->buffers, snapshot->count, sizeof(struct pm_held), by_origin_then_age);
	for (size_t i = 0; i < snapshot->count; i++) {
		const struct pm_held *held = &snapshot->buffers[i];

		if (!i || compare_origins(held - 1, held))
			groups[count++].buffers = held;
		groups[count - 1].count++;
		groups[count - 1].bytes += held->size;
	}
	qsort(groups, count, sizeof(*groups), largest_first);
	return count;
}

static void print_amount(FILE *out, size_t count, uint64_t bytes)
{
	fprintf(out, "%zu buffer%s, %" PRIu64 " byte%s", count, count == 1 ? "" : "s", bytes,
		bytes == 1 ? "" : "s");
}

/* Not with %f, whose decimal point depends on the program's locale. */
static void print_age(FILE *out, const char *name, const struct pm_held *held, uint64_t now_ns)
{
	const uint64_t ms = (now_ns - held->since_ns) / 1000000;

	fprintf(out, "%s %" PRIu64 ".%03" PRIu64 " s", name, ms / 1000, ms % 1000);
}

static void print_group(FILE *out, const struct group *group, uint64_t now_ns)
{
	const struct pm_held *oldest = group->buffers;

	fputs("  ", out);
	print_amount(out, group->count, group->bytes);
	print_age(out, "; oldest", oldest, now_ns);
	print_age(out, ", median", &group->buffers[group->count / 2], now_ns);
	print_age(out, ", newest", &group->buffers[group->count - 1], now_ns);
	fprintf(out, "; %s%s at:\n", oldest->is_inherited ? "inherited through fork, " : "",
		oldest->trace->verb);
	pm_trace_print(oldest->trace, out);
}

static int print_report(FILE *out, struct snapshot *snapshot, const char *when)
{
	struct group *groups = calloc(snapshot->count + 1, sizeof(*groups));
	size_t count;

	if (!groups)
		return -1;
	fprintf(out, "poolmem: process %d, pool %" PRIu64 ": ", getpid(), snapshot->pool_id);
	print_amount(out, snapshot->count, snapshot->bytes);
	fprintf(out, " still held%s", when);
	if (snapshot->sample_one_in > 1)
		fprintf(out, ", in a sample of 1 in %u", snapshot->sample_one_in);
	fputc('\n', out);

	count = make_groups(snapshot, groups);
	for (size_t i = 0; i < count; i++)
		print_group(out, &groups[i], snapshot->taken_ns);
	free(groups);
	return 0;
}

/* In one piece, so that the reports of several processes do not mix. */
static int write_report(int fd, struct snapshot *snapshot, const char *when)
{
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	int ret;

	PM_UNCANCELLABLE;
	if (!out)
		return -1;
	ret = print_report(out, snapshot, when);
	ret |= fclose(out);
	for (size_t done = 0; !ret && done < length;) {
		const ssize_t written = write(fd, text + done, length - done);

		if (written >= 0)
			done += written;
		else if (errno != EINTR)
			ret = -1;
	}
	free(text);
	return ret;
}

static struct snapshot *lock_and_take_snapshot(const struct poolmem *pool)
{
	struct snapshot *snapshot;

	pm_lock_enter();
	snapshot = take_snapshot(pool);
	pm_lock_leave();
	return snapshot;
}

ssize_t poolmem_report_leaks(struct poolmem *pool, int fd)
{
	struct snapshot *snapshot;
	ssize_t count;

	if (pool->fd < 0)
		return pm_fail(EBADF);
	if (!detects_leaks(pool))
		return pm_fail(ENOTSUP);
	snapshot = lock_and_take_snapshot(pool);
	count = snapshot && !write_report(fd, snapshot, "") ? (ssize_t)snapshot->count : -1;
	free(snapshot);
	return count;
}

/* Takes over the list. */
static void warn_of(struct snapshot *snapshot, const char *when)
{
	while (snapshot) {
		struct snapshot *next = snapshot->next;

		if (snapshot->count)
			write_report(STDERR_FILENO, snapshot, when);
		free(snapshot);
		snapshot = next;
	}
}

void pm_leaks_report_at_close(const struct poolmem *pool)
{
	if (detects_leaks(pool))
		warn_of(lock_and_take_snapshot(pool), " at close");
}

void pm_leaks_report_at_exit(void)
{
	store_relaxed(&reports_at_exit, true);
}

/* At exit or unloading. Late, since exit handlers and destructors may still free buffers. */
static void __attribute__((destructor(101))) report_open_handles(void)
{
	struct snapshot *snapshots = NULL, *snapshot;
	const struct poolmem *pool;

	if (!load_relaxed(&reports_at_exit))
		return;

	pm_lock_enter();
	pm_list_for_each(pool, &pm_handles, handles) {
		snapshot = pool->is_ready && detects_leaks(pool) ? take_snapshot(pool) : NULL;
		if (snapshot) {
			snapshot->next = snapshots;
			snapshots = snapshot;
		}
	}
	pm_lock_leave();
	warn_of(snapshots, " at exit");

	if (pm_is_in_plugin() && pm_lock_enter_if_unused()) {
		pm_trace_free_all();
		pm_lock_leave();
	}
}
