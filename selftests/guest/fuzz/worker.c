// SPDX-License-Identifier: GPL-2.0-only
/* A worker process: its descriptors, threads and death, and the operations that are no ioctl. */

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "fuzz.h"
#include "lib/inject.h"

/* Fixed numbers, so that a thread that loses a race still reaches a file of the right kind. */
#define FIRST_CLIENT_FD	48
#define FIRST_END_FD	56

#define MEAN_LIFE	400	/* in operations */
#define PATIENCE_NS	2000000

struct client clients[CLIENTS];
int ends[ENDS + SERVICE_ENDS];
__thread _Atomic bool is_victim;	/* libc declares that clone() calls nothing here */

static pthread_mutex_t install_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic unsigned int client_count;
static _Atomic int life;
static bool injects, is_forked;
static __thread int injector;
static __thread timer_t interrupter;

static void set_timer(timer_t timer, long first_ns, long interval_ns)
{
	const struct itimerspec times = { { 0, interval_ns }, { 0, first_ns } };

	require(!timer_settime(timer, 0, &times, NULL));
}

static timer_t make_timer(int signal)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal };
	timer_t timer;

	event._sigev_un._tid = gettid();
	require(!timer_create(CLOCK_MONOTONIC, &event, &timer));
	return timer;
}

/* A timer strikes at any instruction or in any call, and needs no other process to run. */
void die_soon(void)
{
	set_timer(make_timer(SIGKILL), 1 + below(3 * PATIENCE_NS), 0);
}

static void ignore(int signal __attribute__((unused)))
{
}

int worker_ioctl(int fd, unsigned long command, void *argument, bool may_wait)
{
	/* A fault in the copy of a signal frame would be a SIGSEGV. */
	const bool inject = injects && !may_wait && one_in(3);
	int result;

	if (is_victim) {
		if (may_wait)
			die_soon();
		return ioctl(fd, command, argument);
	}
	if (may_wait)
		set_timer(interrupter, 1 + below(PATIENCE_NS), 5 * PATIENCE_NS);
	if (inject)
		injection_arm(injector, 1 + below(one_in(4) ? 40 : 6));
	result = ioctl(fd, command, argument);
	if (inject)
		board->injected_faults += injection_disarm(injector);
	if (may_wait)
		set_timer(interrupter, 0, 0);
	return result;
}

/* 0 if another thread has replaced the client since @generation. */
uint64_t worker_pool_of(const struct client *client, unsigned int generation)
{
	const uint64_t id = client->pool_id;

	return generation % 2 == 0 && generation == client->generation ? id : 0;
}

void worker_install_client(int fd, const struct client *origin)
{
	struct client *client;

	pthread_mutex_lock(&install_lock);
	client = &clients[client_count < CLIENTS ? client_count : below(CLIENTS)];
	client->generation++;
	/* First, since another thread may accept an invitation as soon as it can see it. */
	client->pool_id = bare(fd, INFO, info).pool;
	require(dup2(fd, client->fd) >= 0);
	client->generation++;
	if (client_count < CLIENTS)
		client_count++;
	else
		tally(OP_CLOSE, true);
	pthread_mutex_unlock(&install_lock);

	close(fd);
	caches_forget(client);
	for (unsigned int i = 0; origin && i < REMEMBERED; i++)
		remember(client, origin->offsets[i]);
}

/* Forked workers go on using their copies. */
void worker_replace_invitation(struct client *client, unsigned int generation, int fd)
{
	pthread_mutex_lock(&install_lock);
	if (client->generation == generation)
		require(dup2(fd, client->fd) >= 0);
	pthread_mutex_unlock(&install_lock);
	close(fd);
}

static void open_client(void)
{
	struct client fresh = { .fd = bare_open() };

	tally(OP_OPEN, true);
	if (!one_in(40))
		command_run(&fresh, _IOC_NR(POOLMEM_IOC_ATTACH));
	if (!one_in(40) && !bare(fresh.fd, INFO, info).pool)
		command_run(&fresh, _IOC_NR(POOLMEM_IOC_ATTACH));
	worker_install_client(fresh.fd, NULL);
}

static void map_pool(struct client *client)
{
	const size_t length = one_in(8) ? UINT64_C(1) << below(45) : 1 + below(64 * KIB);
	const uint64_t offset = one_in(8) ? UINT64_C(4096) << below(52) : some_offset(client);
	/* A private mapping counts against a strict commit limit until it has been refused. */
	const int sharing = one_in(8) && length <= MIB ? MAP_PRIVATE : MAP_SHARED;
	char *memory = mmap(NULL, length, one_of(PROT_READ, PROT_READ | PROT_WRITE), sharing,
			    client->fd, offset & -4096);

	if (!tally(OP_MMAP, memory != MAP_FAILED))
		return;
	/* Workers write no data, which may be a witness's. This read cannot raise SIGBUS. */
	if (one_in(4))
		madvise(memory, 1, MADV_POPULATE_READ);
	if (length > MIB || one_in(2))
		munmap(memory, length);
}

static void poll_all(const struct client *client)
{
	struct pollfd fds[] = { { client->fd, POLLOUT, 0 },
				{ ends[below(COUNT_OF(ends))], POLLIN | POLLOUT | POLLPRI, 0 } };

	tally(OP_POLL, poll(fds, COUNT_OF(fds), one_in(8)) > 0);
}

static void read_debugfs(const struct client *client)
{
	static const char *const files[] = {
		"../summary", "totals", "arenas", "lists", "chunks", "huge", "slabs", "clients",
		"accounts", "channels", "subscribers", "holders",
	};

	if (one_in(8))
		read_text("/proc/self/fdinfo/%d", client->fd);
	tally(OP_DEBUGFS, read_text(DEBUGFS "/%ju/%s", (uintmax_t)client->pool_id,
				    files[below(COUNT_OF(files))]));
}

static void check_structure(const struct client *client)
{
	static const char good[] = "structure: ok\n";
	const char *verdict = read_text(DEBUGFS "/%ju/check", (uintmax_t)client->pool_id);

	if (tally(OP_CHECK, verdict) && strncmp(verdict, good, strlen(good)))
		give_up(__FILE__, __LINE__, verdict);
}

static void operate(void) __attribute__((noreturn));

static void start_thread(unsigned int index)
{
	scratch_use(index);
	interrupter = make_timer(SIGALRM);
	if (injects)
		injector = injection_open();
}

/* The child shares its parent's clients, as one that knows nothing of the library would. */
static void fork_worker(void)
{
	const uint64_t seed = next_random(&random_state);
	pid_t child;

	if (is_forked)
		return;
	pthread_mutex_lock(&install_lock);
	child = fork();
	pthread_mutex_unlock(&install_lock);
	if (child) {
		tally(OP_FORK, child > 0);
		return;
	}

	random_state = seed;
	is_forked = true;
	life = 1 + below(MEAN_LIFE);
	caches_after_fork();
	lanes_init();
	start_thread(0);
	operate();
}

static int run_victim(void *argument)
{
	static const unsigned long commands[] = {
		POOLMEM_IOC_ALLOC, POOLMEM_IOC_ALLOC, POOLMEM_IOC_FREE, POOLMEM_IOC_RETAIN,
		POOLMEM_IOC_QUERY, POOLMEM_IOC_LINK, POOLMEM_IOC_RESERVE, POOLMEM_IOC_WATCH,
		POOLMEM_IOC_SEND, POOLMEM_IOC_RECV,
	};
	const struct client *host = argument;
	struct client guest = { .fd = raw(host->fd, INVITE, invite) };

	if (guest.fd < 0)
		return 0;
	guest.pool_id = bare(guest.fd, INFO, info).pool;
	for (int steps = 1 + below(20);; steps--) {
		if (!steps)
			die_soon();
		command_run(&guest, _IOC_NR(commands[below(COUNT_OF(commands))]));
	}
}

/* The cheapest death: a process with a client of its own, which borrows this thread's memory. */
static void sacrifice(struct client *host)
{
	char stack[32 * KIB] __attribute__((aligned(16)));
	pid_t victim;
	int status;

	is_victim = true;
	victim = clone(run_victim, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, host);
	is_victim = false;
	status = wait_for(victim);
	require(!status || status == 128 + SIGKILL);
	board->kills += !!status;
}

static void operate_once(void)
{
	struct client *client = &clients[one_in(2) ? 0 : below(client_count)];

	switch (below(1000)) {
	case 0:
		check_structure(client);
		break;
	case 1:
		fork_worker();
		break;
	case 2 ... 4:
		read_debugfs(client);
		break;
	case 5 ... 7:
		open_client();
		break;
	case 8 ... 13:
		require(dup2(board->keys[0], ends[below(ENDS)]) >= 0);
		tally(OP_CLOSE, true);
		break;
	case 14 ... 23:
		map_pool(client);
		break;
	case 24 ... 43:
		poll_all(client);
		break;
	case 44 ... 45:
		require(ioctl(client->fd, POOLMEM_IOC(64 + below(192)), 0) < 0);
		require(errno == ENOTTY || errno == EALREADY);
		break;
	case 46 ... 59:
		sacrifice(client);
		break;
	case 60 ... 219:
		for (unsigned int i = 1 + below(8); i; i--)
			caches_scribble(client);
		break;
	case 220 ... 239:
		(one_in(2) ? lanes_step : lanes_scribble)(one_in(2));
		break;
	default:
		command_run(client, some_command());
	}
}

static void operate(void)
{
	for (;;) {
		if (!--life) {
			if (one_in(16))
				_exit(0);
			die_soon();
		}
		operate_once();
	}
}

struct start {
	unsigned int index;
	uint64_t seed;
};

static void *run_thread(void *argument)
{
	const struct start *start = argument;

	random_state = start->seed;
	start_thread(start->index);
	operate();
}

void worker_run(void)
{
	static const struct sigaction interrupt = { .sa_handler = ignore };
	const unsigned int threads = one_in(2) ? 2 + below(THREADS - 1) : 1;
	struct start starts[THREADS];
	pthread_attr_t attributes;
	pthread_t thread;

	for (unsigned int i = 0; i < CLIENTS; i++)
		clients[i].fd = FIRST_CLIENT_FD + i;
	for (unsigned int i = 0; i < COUNT_OF(ends); i++)
		ends[i] = FIRST_END_FD + i;
	require(!sigaction(SIGALRM, &interrupt, NULL));
	life = 1 + below(one_in(32) ? 8 * MEAN_LIFE : 3 * MEAN_LIFE / 2);
	injects = board->can_inject && one_in(12);
	start_thread(0);
	lanes_init();
	if (one_in(4))
		duel_run();

	/* Some die while they attach, or soon after. */
	if (one_in(12))
		die_soon();
	open_client();
	if (one_in(2))
		command_run(clients, _IOC_NR(POOLMEM_IOC_CACHE_CREATE));
	for (unsigned int i = below(4); i; i--)
		command_run(clients, _IOC_NR(POOLMEM_IOC_CHANNEL));

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 * KIB);
	for (unsigned int i = 1; i < threads; i++) {
		starts[i] = (struct start){ i, next_random(&random_state) };
		require(!pthread_create(&thread, &attributes, run_thread, &starts[i]));
	}
	operate();
}
