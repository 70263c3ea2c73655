// SPDX-License-Identifier: GPL-2.0-only
/*
 * Plays one scenario over one transport. Each run is a process with queues of its own, so that
 * no scenario inherits what another has taught the transport.
 */

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "party.h"

#define USAGE \
	"arguments: threads|processes SCENARIO LEAST-BYTES MOST-BYTES MS SEED [SUBSCRIBERS]"
#define STREAM_DEPTH	256

struct part {
	void (*play)(struct party *party);
	unsigned int cpu;
	int in, out;
};

struct scenario {
	const char *name;
	size_t depth;
	enum pattern pattern;
	bool blocking, batched;
	struct part parts[MAX_PARTIES];
};

#define SENDS(play, cpu)	{ play, cpu, NO_QUEUE, 0 }
#define RECEIVES(play, cpu)	{ play, cpu, 0, NO_QUEUE }
#define ROUND_TRIP		{ { play_pinger, 0, 1, 0 }, { play_echo, 1, 0, 1 } }
#define STREAM			{ SENDS(play_source, 0), RECEIVES(play_sink, 1) }

/* With two CPUs, numbers 2 and 3 are 0 and 1 again. So three parties block, and do not poll. */
static const struct scenario scenarios[] = {
	{ "line", .parts = { { play_line_pinger, 0, NO_QUEUE, NO_QUEUE },
			     { play_line_echo, 1, NO_QUEUE, NO_QUEUE } } },
	{ "polling", 1, .parts = ROUND_TRIP },
	{ "blocking", 1, .blocking = true, .parts = ROUND_TRIP },
	{ "stream", STREAM_DEPTH, .parts = STREAM },
	{ "batches", STREAM_DEPTH, .batched = true, .parts = STREAM },
	{ "fan-in", STREAM_DEPTH, .blocking = true,
	  .parts = { SENDS(play_source, 0), RECEIVES(play_sink, 1), SENDS(play_source, 2) } },
	{ "competing", STREAM_DEPTH, .blocking = true,
	  .parts = { SENDS(play_source, 0), RECEIVES(play_sink, 1), RECEIVES(play_sink, 3) } },
	{ "forwarding", STREAM_DEPTH, .blocking = true,
	  .parts = { SENDS(play_source, 0), { play_forwarder, 1, 0, 1 },
		     { play_sink, 2, 1, NO_QUEUE } } },
	{ "paced", STREAM_DEPTH, .blocking = true,
	  .parts = { SENDS(play_paced_source, 0), RECEIVES(play_paced_sink, 1) } },
	{ "cycle", STREAM_DEPTH,
	  .parts = { SENDS(play_page_writer, 0), RECEIVES(play_page_reader, 1) } },
	{ "broadcast", 1, PATTERN_BROADCAST, .parts = ROUND_TRIP },
	{ "broadcast-stream", STREAM_DEPTH, PATTERN_BROADCAST, .parts = STREAM },
	{ "in-turn", STREAM_DEPTH, PATTERN_BROADCAST,
	  .parts = { SENDS(play_publisher, 0), RECEIVES(play_subscribers, 1) } },
	{ "call", 1, PATTERN_CALL, .parts = ROUND_TRIP },
};

static const struct scenario *scenario;
static unsigned int parties;
static struct wiring common_wiring;
static struct party common_party;

static struct {
	struct board board;
	pthread_barrier_t turn;
	struct tally sent, received;
	uint64_t ended;
	double preempted;
} *shared;

static void add(struct tally *sum, struct tally tally)
{
	sum->count += tally.count;
	sum->stamps += tally.stamps;
}

/* Returns the share of the time that the CPU did other work, if the party never sleeps. */
static double play_part(const struct part *part, struct party *party)
{
	const bool only_sends = part->in == NO_QUEUE && part->out != NO_QUEUE;
	const uint64_t began = now_ns(), used = thread_ns();

	part->play(party);
	if (scenario->blocking || only_sends)
		return 0;
	return 1 - (double)(thread_ns() - used) / (now_ns() - began);
}

/* A party that passes as many turns as its number is then the only one running. */
static void pass_turns(unsigned int count)
{
	while (count--)
		pthread_barrier_wait(&shared->turn);
}

static void *take_part(void *context)
{
	const struct part *part = context;
	const unsigned int number = part - scenario->parts;
	const unsigned int port_count =
		part->play == play_subscribers ? common_party.subscribers : 1;
	struct port *ports[MAX_SUBSCRIBERS] = {};
	struct wiring wiring = common_wiring;
	struct party party = common_party;
	double preempted;
	uint64_t ended;
	unsigned int i;

	wiring.in = part->in;
	wiring.out = part->out;
	pin_to_cpu(part->cpu);

	/* Senders first: iceoryx2 drops what overflows before a receiver has seen its sender. */
	pass_turns(number);
	for (i = 0; i < port_count; i++) {
		wiring.port = number + i;
		ports[i] = transport_join(&wiring);
	}
	party.port = ports[0];
	party.ports = ports;
	pass_turns(parties - number);

	preempted = play_part(part, &party);
	ended = now_ns();

	pass_turns(1 + number);
	shared->ended = MAX(shared->ended, ended);
	shared->preempted = MAX(shared->preempted, preempted);
	add(&shared->sent, party.sent);
	add(&shared->received, party.received);
	for (i = 0; i < port_count; i++)
		transport_leave(ports[i]);
	pass_turns(parties - number);
	return NULL;
}

static void run_threads(void)
{
	pthread_t threads[MAX_PARTIES];
	unsigned int i;

	for (i = 0; i < parties; i++)
		must(!pthread_create(&threads[i], NULL, take_part, (void *)&scenario->parts[i]));
	for (i = 0; i < parties; i++)
		must(!pthread_join(threads[i], NULL));
}

/* The parent only waits, so that it can end the others if one fails. */
static void run_processes(void)
{
	unsigned int i;
	int status;

	for (i = 0; i < parties; i++) {
		const pid_t child = fork();

		must(child >= 0);
		if (!child) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			take_part((void *)&scenario->parts[i]);
			_exit(0);
		}
	}
	for (i = 0; i < parties; i++)
		if (wait(&status) < 0 || status)
			errx(1, "a party failed");
}

static void share_board(unsigned int senders)
{
	pthread_barrierattr_t barrier;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	must(shared != MAP_FAILED);
	pthread_barrierattr_init(&barrier);
	pthread_barrierattr_setpshared(&barrier, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->turn, &barrier, parties);
	pthread_barrier_init(&shared->board.senders, &barrier, senders ?: 1);
}

static unsigned int count_parts(void (*play)(struct party *party))
{
	unsigned int count = 0, i;

	for (i = 0; i < MAX_PARTIES; i++)
		count += scenario->parts[i].play == play;
	return count;
}

static const struct scenario *find_scenario(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(scenarios); i++)
		if (!strcmp(scenarios[i].name, name))
			return &scenarios[i];
	errx(2, "no such scenario: %s", name);
}

static void read_arguments(char **argv)
{
	static uint32_t sizes[SIZES];
	const size_t least = parse_count(argv[3], LINE_BYTES, GIB);
	const size_t most = parse_count(argv[4], least, GIB);
	unsigned int subscribers = 1;
	size_t i;

	scenario = find_scenario(argv[2]);
	if (argv[7])
		subscribers = parse_count(argv[7], 1,
					  count_parts(play_subscribers) ? MAX_SUBSCRIBERS : 1);
	seed_random(argv[6]);
	for (i = 0; i < SIZES; i++)
		sizes[i] = log_uniform(least, most);

	common_wiring = (struct wiring){
		.least = least,
		.most = most,
		.depth = scenario->depth,
		.run = getpid(),
		.pattern = scenario->pattern,
		.subscribers = subscribers,
		.blocking = scenario->blocking,
	};
	common_party = (struct party){
		.sizes = sizes,
		.duration = parse_count(argv[5], 1, UINT32_MAX) * MS,
		.batch = scenario->batched ? transport_batch : 1,
		.senders = count_parts(play_source),
		.receivers = count_parts(play_sink),
		.subscribers = subscribers,
	};
}

int main(int argc, char **argv)
{
	const bool threads = argc > 1 && !strcmp(argv[1], "threads");

	if (argc < 7 || argc > 8 || (!threads && strcmp(argv[1], "processes") != 0))
		errx(2, USAGE);
	read_arguments(argv);
	parties = MAX_PARTIES - count_parts(NULL);
	share_board(common_party.senders);
	common_party.board = &shared->board;
	transport_prepare(parties + common_party.subscribers - 1);

	if (threads)
		run_threads();
	else
		run_processes();

	if (shared->sent.count * common_party.subscribers != shared->received.count ||
	    shared->sent.stamps * common_party.subscribers != shared->received.stamps)
		errx(1, "what was received is not what was sent");
	figure(shared->received.count, "messages");
	figure(shared->preempted, "preempted");
	if (shared->board.timed)
		figure((double)(shared->ended - shared->board.began) / shared->board.timed, "each");
	return 0;
}
