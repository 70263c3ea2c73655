// SPDX-License-Identifier: GPL-2.0-only
/* fuzz [DURATION]: the supervisor. Without a duration it makes a short pass. */

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "fuzz.h"
#include "lib/inject.h"
#include "lib/remains.h"

#define WORKERS			4
#define SHORT_ROUNDS		2
#define DEATHS_IN_ROUND		40
#define DEATHS_BETWEEN_AUDITS	25
#define HANG_SECONDS		180

struct board *board;
__thread uint64_t random_state;

static struct {
	pid_t group;		/* of all of the round's processes */
	pid_t workers[WORKERS];
	int keepers[KEPT_POOLS];
} current;
static uint64_t rounds, audits;

static void on_abort(int signal __attribute__((unused)))
{
	board->has_failed = true;
}

static void on_hang(int signal __attribute__((unused)))
{
	give_up(__FILE__, __LINE__, "some process ends in time");
}

/* The tests that follow need the usual settings. */
static void end_round_on_abort(int signal __attribute__((unused)))
{
	if (current.group)
		kill(-current.group, SIGKILL);
	knobs_restore();
}

/* Returns 0 in the child, which has a seed of its own. */
static pid_t spawn(void)
{
	const uint64_t seed = next_random(&random_state);
	const pid_t pid = fork();

	require(pid >= 0);
	/* Both sides, so that it holds whichever runs first. */
	setpgid(pid, current.group);
	if (pid) {
		current.group = current.group ?: pid;
		return pid;
	}
	random_state = seed;
	signal(SIGABRT, on_abort);
	return 0;
}

static pid_t spawn_worker(void)
{
	const pid_t pid = spawn();

	if (pid)
		return pid;
	if (one_in(12))
		witness_run(below(KEPT_POOLS), true);
	worker_run();
}

static void choose_settings(void)
{
	board->can_inject = injection_enable();
	/* Clearing huge pages is slow under emulation, so few rounds have them. */
	if (!one_in(6))
		knob_set("/sys/kernel/mm/transparent_hugepage/shmem_enabled", "deny");
	knob_set_number(MODULE_KNOB("idle_ms"), one_of(100, 1000, 3000, 3000));
	knob_set_number(MODULE_KNOB("cache_mib"), one_of(0, 1, 32, 32));
	knob_set_number(MODULE_KNOB("depot_mib"), one_of(0, 1, 1024));
	/* Even a short pass must have lanes, and few references rule them out. */
	knob_set_number(MODULE_KNOB("lane_after"), rounds ? one_of(0, 1, 1, 1, 2, 32) : 1);
	if (rounds && one_in(4)) {
		knob_set_number(MODULE_KNOB("max_references"), 30 + below(200));
		knob_set_number(MODULE_KNOB("max_links"), below(20));
		knob_set_number(MODULE_KNOB("max_channels"), 2 + below(8));
		knob_set_number(MODULE_KNOB("max_caches"), 1);
	}
}

static void start_round(void)
{
	choose_settings();
	board->is_ending = false;
	memset(board->claims, 0, sizeof(board->claims));
	current.group = 0;
	for (unsigned int i = 0; i < KEPT_POOLS; i++) {
		current.keepers[i] = bare_attach(.flags = POOLMEM_ATTACH_NAMED | POOLMEM_ATTACH_CREATE,
					       .key = board->keys[i], .pool_flags = below(4),
					       .arenas = 1 + below(3),
					       .budget = i ? MIB << below(4) : 24 * MIB << below(3));
		board->pool_ids[i] = bare(current.keepers[i], INFO, info).pool;
	}
	for (unsigned int i = 0; i < KEPT_POOLS; i++)
		if (!spawn())
			witness_run(i, false);
	for (unsigned int i = 0; i < WORKERS; i++)
		current.workers[i] = spawn_worker();
}

/* Returns the process that ended, or -1 if there is none left. */
static pid_t reap(void)
{
	int status;
	pid_t pid;

	alarm(HANG_SECONDS);
	pid = wait(&status);
	require(!board->has_failed);
	if (pid < 0)
		return pid;
	if (status && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)) {
		fprintf(stderr, "# process %d ended with status %#x\n", pid, status);
		abort();
	}
	board->kills += !!status;
	return pid;
}

static void replace_a_worker(void)
{
	for (;;) {
		const pid_t pid = reap();

		for (unsigned int i = 0; i < WORKERS; i++) {
			if (current.workers[i] == pid) {
				current.workers[i] = spawn_worker();
				return;
			}
		}
	}
}

static bool is_balanced(unsigned int pool)
{
	const char *verdict = read_text(DEBUGFS "/%ju/check", (uintmax_t)board->pool_ids[pool]);

	require(verdict);
	if (!strstr(verdict, "structure: ok\n"))
		give_up(__FILE__, __LINE__, verdict);
	return strstr(verdict, "balance: ok\n");
}

/* Calls that are under way take a moment to end; a real imbalance stays. */
static void audit(void)
{
	for (unsigned int i = 0; i < KEPT_POOLS; i++)
		if (!eventually(is_balanced(i)))
			give_up(__FILE__, __LINE__,
				read_text(DEBUGFS "/%ju/check", (uintmax_t)board->pool_ids[i]));
	audits++;
}

/* A named channel keeps its messages until a receiver has come and gone. */
static bool is_left_empty(int keeper)
{
	static struct poolmem_channel_record channels[1024];
	const uint64_t length = bare(keeper, REPORT, report, .types = 1 << POOLMEM_RECORD_CHANNEL,
				     .records = (uintptr_t)channels,
				     .capacity = sizeof(channels)).length;

	require(length <= sizeof(channels));
	for (size_t i = 0; i < length / sizeof(*channels); i++) {
		struct poolmem_ioc_channel request = { .size = sizeof(request) };

		memcpy(request.name, channels[i].name, sizeof(request.name));
		close(ioctl(keeper, POOLMEM_IOC_CHANNEL, &request));
	}
	return has_only_one_client(keeper);
}

static void end_round(void)
{
	/* Else a worker could be given the buffer of a dead witness, and see its claim. */
	board->is_ending = true;
	require(!kill(-current.group, SIGKILL));
	while (reap() > 0)
		;
	current.group = 0;

	audit();
	for (unsigned int i = 0; i < KEPT_POOLS; i++) {
		require(eventually(is_left_empty(current.keepers[i])));
		close(current.keepers[i]);
	}
	require(eventually(no_pool_remains()));
	knobs_restore();
	rounds++;
}

static void play_round(void)
{
	start_round();
	for (unsigned int deaths = 1; deaths <= DEATHS_IN_ROUND; deaths++) {
		replace_a_worker();
		if (deaths % DEATHS_BETWEEN_AUDITS == 0) {
			require(!kill(-current.group, SIGSTOP));
			audit();
			require(!kill(-current.group, SIGCONT));
		}
	}
	end_round();
}

static void set_up(void)
{
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(board != MAP_FAILED);
	for (unsigned int i = 0; i < KEYS; i++) {
		sprintf(board->paths[i], "/tmp/poolmem-fuzz-XXXXXX");
		board->keys[i] = mkstemp(board->paths[i]);
		board->read_only_keys[i] = open(board->paths[i], O_RDONLY);
		require(board->read_only_keys[i] >= 0);
	}
	scratch_init();
	random_state = test_seed();
	require(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	require(!setrlimit(RLIMIT_CORE, &(struct rlimit){}));
	signal(SIGABRT, end_round_on_abort);
	signal(SIGALRM, on_hang);
}

static const char *operation_name(unsigned int operation)
{
	static const char *const others[OPERATIONS] = {
		[OP_OPEN] = "open", [OP_CLOSE] = "close", [OP_MMAP] = "mmap", [OP_FORK] = "fork",
		[OP_POLL] = "poll", [OP_SCRIBBLE] = "cache write", [OP_DEBUGFS] = "debugfs",
		[OP_CHECK] = "structure check", [OP_LIBRARY] = "witness allocation",
		[OP_LANE_SCRIBBLE] = "lane write", [OP_LANE_TAKE] = "lane take",
		[OP_LIBRARY_RECEIVE] = "witness lane take",
	};

	return others[operation] ?: command_name(operation);
}

static uint64_t calls_before(unsigned int end)
{
	uint64_t calls = 0;

	while (end)
		calls += board->calls[--end];
	return calls;
}

static void print_progress(uint64_t elapsed_ms)
{
	printf("# %ju s: %ju operations (%ju ioctls), %ju kills, %ju injected faults, ",
	       elapsed_ms / 1000, calls_before(OP_LIBRARY), calls_before(COMMANDS),
	       board->kills, board->injected_faults);
	printf("%ju audits, %ju rounds\n", audits, rounds);
}

static void print_operations(void)
{
	printf("# %-18s %10s %10s\n", "operation", "calls", "successes");
	for (unsigned int i = 0; i < OPERATIONS; i++)
		printf("# %-18s %10ju %10ju\n", operation_name(i), board->calls[i],
		       board->successes[i]);
}

static bool all_have_succeeded(void)
{
	for (unsigned int i = 0; i < OPERATIONS; i++)
		if (!board->successes[i])
			return false;
	return true;
}

/* A short pass goes on until the rare operations have had their luck. */
static bool needs_round(void)
{
	return rounds < SHORT_ROUNDS || (rounds < 5 * SHORT_ROUNDS && !all_have_succeeded());
}

/* 0 if the text is no duration. */
static uint64_t parse_ms(const char *text)
{
	char *unit;
	const double number = strtod(text, &unit);

	unit += strspn(unit, " ");
	if (!(number > 0 && number < 1e9))
		return 0;
	if (!*unit || !strcmp(unit, "s"))
		return number * 1000;
	if (!strcmp(unit, "m") || !strcmp(unit, "min"))
		return number * 60000;
	return strcmp(unit, "h") ? 0 : number * 3600000;
}

int main(int argc, char **argv)
{
	const uint64_t start = now_ms(), duration = argc == 2 ? parse_ms(argv[1]) : 0;
	uint64_t elapsed = 0, minutes = 0;
	bool all_succeeded;

	if (argc > 1 && !duration) {
		fprintf(stderr, "fuzz: a duration is one of 90, 90s, 30m or 2h, not '%s'\n", argv[1]);
		return 2;
	}
	if (!in_test_vm()) {
		puts("1..0 # SKIP it changes the module's parameters, so it runs only in the guest");
		return 0;
	}

	setlinebuf(stdout);
	printf("1..2\n# SEED=%ju\n", test_seed());
	set_up();
	while (duration ? elapsed < duration : needs_round()) {
		play_round();
		elapsed = now_ms() - start;
		if (elapsed / 60000 > minutes)
			print_progress(elapsed);
		minutes = elapsed / 60000;
	}
	for (unsigned int i = 0; i < KEYS; i++)
		unlink(board->paths[i]);

	all_succeeded = all_have_succeeded();
	print_operations();
	print_progress(elapsed);
	puts("ok 1 the books stayed right, no buffer was given twice, and no pool remains");
	printf("%sok 2 every operation succeeded at times\n", all_succeeded ? "" : "not ");
	return !all_succeeded;
}
