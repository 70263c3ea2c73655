/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A stateful fuzzer for /dev/poolmem.
 *
 * The supervisor (main.c) plays rounds. In each, short-lived workers (worker.c)
 * make raw calls (commands.c, arguments.c) and scribble on their caches (caches.c)
 * and lanes (lanes.c) until a timer kills them. Witnesses (witness.c) use the same
 * pools through the library, and check that no one else is given their buffers.
 * Some workers have a witness on the other side of their lanes (duel.c).
 *
 * The seed fixes every thread's stream of choices, but not how threads interleave.
 */
#ifndef FUZZ_H
#define FUZZ_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "lib/bare_client.h"

#define COUNT_OF(array)	(sizeof(array) / sizeof((array)[0]))

#define COMMANDS	(_IOC_NR(POOLMEM_IOC_IS_SOLE) + 1)
#define KEPT_POOLS	2	/* last a round; the pool of one more key comes and goes */
#define KEYS		(KEPT_POOLS + 1)
#define CLIENTS		3	/* of a worker, as are the next two */
#define ENDS		4
#define THREADS		3
#define SERVICE_ENDS	2	/* of a worker; they follow its other ends */
#define CACHES		2	/* of a client */
#define REMEMBERED	16	/* offsets, by client */
#define CLAIMS		24	/* by pool */
#define WITNESS_CHANNEL	"a"
#define LANE_TAG	UINT64_MAX	/* of what a worker writes into a lane */

/* The operations that are no ioctl follow those that are. */
enum {
	OP_OPEN = COMMANDS,
	OP_CLOSE,
	OP_MMAP,
	OP_FORK,
	OP_POLL,
	OP_SCRIBBLE,
	OP_DEBUGFS,
	OP_CHECK,
	OP_LANE_SCRIBBLE,
	OP_LANE_TAKE,
	OP_LIBRARY,
	OP_LIBRARY_RECEIVE,
	OPERATIONS,
};

/* A witness has held these bytes since that tick. */
struct claim {
	_Atomic uint64_t since;		/* 0: no claim */
	_Atomic uint64_t offset, size;
};

/* Shared by all processes. */
struct board {
	_Atomic uint64_t calls[OPERATIONS], successes[OPERATIONS];
	_Atomic uint64_t kills, injected_faults;
	_Atomic uint64_t tick;
	_Atomic bool has_failed, is_ending;
	struct claim claims[KEPT_POOLS][CLAIMS];
	uint64_t pool_ids[KEPT_POOLS];
	char paths[KEYS][64];
	int keys[KEYS], read_only_keys[KEYS];
	bool can_inject;
};

/* A worker's threads share these, and race for them on purpose. */
struct client {
	int fd;				/* the number stays; the file behind it changes */
	_Atomic uint64_t offsets[REMEMBERED];
	_Atomic unsigned int newest;
	_Atomic unsigned int generation;	/* odd while the file changes */
	_Atomic uint64_t pool_id;	/* 0: unknown */
	_Atomic bool has_cache[CACHES];
	struct poolmem_cache_area *areas[CACHES];	/* under the lock in caches.c */
	size_t area_lengths[CACHES];
};

union argument {
	uint32_t words[1024 + 16];
	struct poolmem_ioc_plain plain;
	struct poolmem_ioc_info info;
	struct poolmem_ioc_attach attach;
	struct poolmem_ioc_identify identify;
	struct poolmem_ioc_invite invite;
	struct poolmem_ioc_alloc alloc;
	struct poolmem_ioc_free free;
	struct poolmem_ioc_buffer buffer;
	struct poolmem_ioc_link link;
	struct poolmem_ioc_held held;
	struct poolmem_ioc_bytes bytes;
	struct poolmem_ioc_channel channel;
	struct poolmem_ioc_transfer transfer;
	struct poolmem_ioc_drain drain;
	struct poolmem_ioc_status status;
	struct poolmem_ioc_await await;
	struct poolmem_ioc_connection connection;
	struct poolmem_ioc_lane lane;
	struct poolmem_ioc_resize resize;
	struct poolmem_ioc_cache cache;
	struct poolmem_ioc_stats stats;
	struct poolmem_ioc_trim trim;
	struct poolmem_ioc_report report;
};

/* One ioctl in the making. */
struct call {
	struct client *client;
	union argument *arg;
	__u64 *address;		/* the argument's field that points to an array, if any */
	uint64_t tick;		/* from before the call */
	unsigned int generation;	/* of the client, likewise */
	int result;
};

struct held {
	char *buffer;
	size_t size;
	uint64_t tag;
};

struct witness {
	struct poolmem *pool;
	uint64_t pool_id;
	struct claim *claims, private_claims[CLAIMS];
	struct held held[CLAIMS];
	struct poolmem_message received;	/* the latest, which it still holds */
	int sender, receiver;
	bool is_talkative;
};

extern struct board *board;
extern struct client clients[CLIENTS];
extern int ends[ENDS + SERVICE_ENDS];	/* even ones mostly receive, odd ones send */
extern __thread uint64_t random_state;
extern __thread _Atomic bool is_victim;	/* then its client is its own */

static inline uint64_t below(uint64_t bound)
{
	return next_random(&random_state) % bound;
}

static inline bool one_in(unsigned int cases)
{
	return !below(cases);
}

#define one_of(...) ({					\
	const uint64_t choices_[] = { __VA_ARGS__ };	\
							\
	choices_[below(COUNT_OF(choices_))];		\
})

static inline bool tally(unsigned int operation, bool succeeded)
{
	board->calls[operation]++;
	board->successes[operation] += succeeded;
	return succeeded;
}

/* arguments.c */
#define SCRATCH_SIZE	(128 * KIB)
void scratch_init(void);
void scratch_use(unsigned int thread);
void *scratch(size_t size);
uint64_t some_size(void);
uint64_t some_offset(struct client *client);
uint32_t some_cache(const struct client *client);
void remember(struct client *client, uint64_t offset);
void *spoil(struct call *call, size_t size);

/* caches.c */
void caches_adopt(struct client *client, uint32_t id, int fd);
void caches_forget(struct client *client);
void caches_after_fork(void);
void caches_scribble(struct client *client);

/* commands.c */
const char *command_name(unsigned int number);
unsigned int some_command(void);
void command_run(struct client *client, unsigned int number);

/* duel.c */
_Noreturn void duel_run(void);

/* lanes.c */
void lanes_init(void);		/* also after a fork, since no lane's mapping is inherited */
void lanes_adopt(const struct poolmem_ioc_lane *joined, int fd);
uint32_t lanes_id(bool sends);
void lanes_note_slot(uint32_t slot);
void lanes_step(bool sends);
void lanes_scribble(bool sends);

/* witness.c */
void witness_open(struct witness *witness, unsigned int pool, bool is_mortal);
void witness_step(struct witness *witness);
void witness_run(unsigned int pool, bool is_mortal) __attribute__((noreturn));
void witness_check_unclaimed(uint64_t pool_id, uint64_t offset, uint64_t size, uint64_t tick);

/* worker.c */
_Noreturn void worker_run(void);
void worker_replace_invitation(struct client *client, unsigned int generation, int fd);
void worker_install_client(int fd, const struct client *origin);
int worker_ioctl(int fd, unsigned long command, void *argument, bool may_wait);
uint64_t worker_pool_of(const struct client *client, unsigned int generation);
void die_soon(void);

#endif
