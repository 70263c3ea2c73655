// SPDX-License-Identifier: GPL-2.0-only
/* Plausible values, and ways to spoil an argument. */

#include "fuzz.h"

/* Each thread's scratch memory ends at an inaccessible page, and the kernel writes nowhere else. */
#define STRIDE	(2 * SCRATCH_SIZE)

static char *all_scratch;
static __thread char *scratch_end;

void scratch_init(void)
{
	all_scratch = mmap(NULL, THREADS * STRIDE, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	require(all_scratch != MAP_FAILED);
}

void scratch_use(unsigned int thread)
{
	char *start = all_scratch + thread * STRIDE;

	require(mmap(start, SCRATCH_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == start);
	scratch_end = start + SCRATCH_SIZE;
}

void *scratch(size_t size)
{
	return scratch_end - size;
}

uint64_t some_size(void)
{
	if (!one_in(3))
		return one_of(16, 48, 512, 3000, 8192, 40 * KIB);
	if (one_in(16))
		return one_of(CHUNK / 2, CHUNK, CHUNK + 1, 2 * CHUNK + 4096);
	return 1 + below(UINT64_C(64) << below(16));
}

void remember(struct client *client, uint64_t offset)
{
	client->offsets[++client->newest % REMEMBERED] = offset;
}

uint64_t some_offset(struct client *client)
{
	const unsigned int age = below(one_in(2) ? 3 : REMEMBERED);

	if (one_in(32))
		return board->claims[below(KEPT_POOLS)][below(CLAIMS)].offset;
	if (one_in(32))
		return client->offsets[age] + one_of(1, 16, -16, 8192, CHUNK, UINT64_C(1) << 32);
	if (one_in(16))
		client = &clients[below(CLIENTS)];
	return client->offsets[(client->newest - age) % REMEMBERED];
}

uint32_t some_cache(const struct client *client)
{
	const unsigned int index = below(CACHES);

	if (client->has_cache[index] || one_in(32))
		return index + 1;
	return client->has_cache[0];
}

static uint64_t bad_address(void)
{
	return one_of(0, 1, (uintptr_t)scratch(0), (uintptr_t)scratch(1 + below(100)),
		      UINT64_C(1) << 63, -4096, -1);
}

static uint32_t odd_word(uint32_t old)
{
	return one_of(0, 1, old + 1, old - 1, old ^ 1U << below(32), 1U << below(32), below(300),
		      POOLMEM_MAX_BATCH, POOLMEM_MAX_BATCH + 1, INT32_MAX, UINT32_MAX,
		      next_random(&random_state));
}

/* Returns the address to pass, which is mostly still the argument's. */
void *spoil(struct call *call, size_t size)
{
	const uint64_t address = call->address ? *call->address : 0;
	uint32_t *word = &call->arg->words[below(size / sizeof(*word))];

	switch (below(12)) {
	case 0:
		return (void *)(uintptr_t)one_of(0, (uintptr_t)scratch(0), -4096);
	case 1:
		return memcpy(scratch(size - 4), call->arg, size - 4);
	case 2:
		call->arg->plain.size = one_of(0, size - 1, size + 8, 4096, 4097);
		call->arg->words[size / sizeof(*word)] = one_in(2);
		break;
	case 3:
		if (call->address)
			*call->address = bad_address();
		break;
	default:
		*word = odd_word(*word);
		if (call->address && *call->address != address)
			*call->address = bad_address();
	}
	return call->arg;
}
