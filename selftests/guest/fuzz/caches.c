// SPDX-License-Identifier: GPL-2.0-only
/* A worker's cache pages: used by the rules, and against them. */

#include "fuzz.h"

/* Only keeps a mapping from going away under a writer. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

void caches_adopt(struct client *client, uint32_t id, int fd)
{
	/* It may be wrong even unspoiled, if another thread has replaced the client. */
	const size_t usual = bare(client->fd, INFO, info).cache_length;
	const size_t length = one_in(16) ? below(2 * usual + 1) : usual;
	const unsigned int index = (id - 1) % CACHES;
	void *area = mmap(NULL, length, PROT_READ | PROT_WRITE,
			  one_in(32) ? MAP_PRIVATE : MAP_SHARED, fd, one_in(32) ? 4096 : 0);

	close(fd);
	client->has_cache[index] = true;
	if (!tally(OP_MMAP, area != MAP_FAILED))
		return;

	pthread_rwlock_wrlock(&lock);
	if (client->areas[index])
		munmap(client->areas[index], client->area_lengths[index]);
	client->areas[index] = area;
	client->area_lengths[index] = length;
	pthread_rwlock_unlock(&lock);
}

/* The mappings stay, so that the pages of dead caches are written too. */
void caches_forget(struct client *client)
{
	for (unsigned int i = 0; i < CACHES; i++)
		client->has_cache[i] = false;
}

void caches_after_fork(void)
{
	pthread_rwlock_init(&lock, NULL);
	for (unsigned int i = 0; i < CLIENTS; i++)
		memset(clients[i].areas, 0, sizeof(clients[i].areas));
}

static struct poolmem_stack *some_stack(struct poolmem_cache_area *area)
{
	const unsigned int first = below(POOLMEM_STACKS);

	for (unsigned int i = first; i < first + POOLMEM_STACKS; i++) {
		struct poolmem_stack *stack = &area->stacks[i % POOLMEM_STACKS];

		if (stack->limit > stack->bottom)
			return stack;
	}
	return &area->stacks[first];
}

static void scribble(struct client *client, struct poolmem_cache_area *area, size_t length)
{
	const size_t entries = (length - sizeof(*area)) / sizeof(area->entries[0]);
	struct poolmem_stack *stack = some_stack(area);
	const uint32_t top = __atomic_load_n(&stack->top, __ATOMIC_RELAXED);

	switch (below(12)) {
	case 0 ... 2:
		if (top > stack->bottom && top <= entries) {
			remember(client, area->entries[top - 1]);
			stack->top = top - 1;
			stack->used = 1;
		}
		break;
	case 3 ... 4:
		if (top < entries) {
			area->entries[top] = some_offset(client);
			stack->top = top + 1;
		}
		break;
	case 5 ... 6:
		area->ring[area->ring_tail % POOLMEM_RING_ENTRIES] = some_offset(client);
		area->ring_tail++;
		break;
	case 7:
		area->entries[(top - 1 - below(4)) % entries] =
			one_of(some_offset(client), next_random(&random_state));
		break;
	case 8:
		stack->top = one_of(0, top + below(600), stack->limit + 1, stack->bottom - 1, -1);
		break;
	case 9:
		area->busy = one_of(0, 0, 0, 1, POOLMEM_BUSY_POP(stack - area->stacks),
				    POOLMEM_BUSY_PUSH(stack - area->stacks));
		break;
	case 10:
		((uint32_t *)area)[1 + below(4)] = one_of(0, 1, below(600), -1);
		break;
	default:
		for (unsigned int i = below(32); i; i--)
			((uint32_t *)area)[below((one_in(4) ? length : sizeof(*area)) / 4)] =
				next_random(&random_state) >> below(64);
	}
}

void caches_scribble(struct client *client)
{
	const unsigned int index = (some_cache(client) ?: 1) - 1;

	pthread_rwlock_rdlock(&lock);
	if (client->areas[index]) {
		scribble(client, client->areas[index], client->area_lengths[index]);
		tally(OP_SCRIBBLE, true);
	}
	pthread_rwlock_unlock(&lock);
}
