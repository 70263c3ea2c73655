// SPDX-License-Identifier: GPL-2.0-only
/* The loops copy their state to locals: malloc() has no handle to load each time. */

#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#include "allocator.h"
#include "patterns.h"

#define STEPS		(1 << 18)
#define STRETCH		4096
#define QUEUE_BATCHES	16
#define FILL_PASSES	4

static struct step {
	uint32_t slot, size;
} steps[STEPS];

static void *live[MAX_LIVE], *live_in_second[MAX_LIVE];

static struct {
	_Alignas(APART) void *heap;
	void *second_heap;
	size_t live;

	_Alignas(APART) size_t next_step;

	_Alignas(APART) atomic_size_t produced;

	_Alignas(APART) atomic_size_t consumed;
} state;

void draw_steps(size_t least, size_t most, size_t count)
{
	size_t i;

	state.live = count;
	for (i = 0; i < STEPS; i++)
		steps[i] = (struct step){ random_below(count), log_uniform(least, most) };

	/* Now, so that the harness's pages do not count as the allocator's. */
	touch_pages(live, sizeof(live));
	touch_pages(live_in_second, sizeof(live_in_second));
}

void start_heap(void)
{
	state.heap = allocator_start();
	must(state.heap);
}

static const struct step *take_steps(size_t count)
{
	const size_t first = state.next_step + count <= STEPS ? state.next_step : 0;

	state.next_step = first + count;
	return &steps[first];
}

static inline void *get(void *heap, size_t size)
{
	void *buffer = allocator_get(heap, size);

	must(buffer);
	touch(buffer);
	return buffer;
}

static void get_all(void *heap, void **buffers, size_t count)
{
	const struct step *step = take_steps(count);

	while (count--)
		*buffers++ = get(heap, step++->size);
}

static void put_all(void *heap, void *const *buffers, size_t count)
{
	while (count--)
		allocator_put(heap, *buffers++);
}

static void get_live(void)
{
	get_all(state.heap, live, state.live);
}

static void put_live(void)
{
	put_all(state.heap, live, state.live);
}

static size_t pairs(void)
{
	void *const heap = state.heap;
	const size_t size = steps[0].size;
	size_t i;

	for (i = 0; i < STRETCH; i++)
		allocator_put(heap, get(heap, size));
	return STRETCH;
}

static inline void replace_one(void *heap, void **buffers, const struct step *step)
{
	void **const slot = &buffers[step->slot];

	allocator_put(heap, *slot);
	*slot = get(heap, step->size);
}

static size_t replace(void)
{
	const struct step *step = take_steps(STRETCH), *const end = step + STRETCH;
	void *const heap = state.heap;

	for (; step < end; step++)
		replace_one(heap, live, step);
	return STRETCH;
}

/* A malloc has only one heap, and serves both sets from it. */
static void get_both(void)
{
	state.second_heap = allocator_start();
	must(state.second_heap);
	get_live();
	get_all(state.second_heap, live_in_second, state.live);
}

static void put_both(void)
{
	put_live();
	put_all(state.second_heap, live_in_second, state.live);
}

static size_t alternate(void)
{
	const struct step *step = take_steps(STRETCH), *const end = step + STRETCH;
	void *const first = state.heap, *const second = state.second_heap;

	for (; step < end; step += 2) {
		replace_one(first, live, step);
		replace_one(second, live_in_second, step + 1);
	}
	return STRETCH;
}

static size_t burst(void)
{
	get_live();
	put_live();
	return state.live;
}

/* The live buffers are a queue from one thread to the other. Neither waits here for the other. */
static size_t batch_size(void)
{
	return howmany(state.live, QUEUE_BATCHES);
}

static void **batch_at(size_t position)
{
	return &live[position % QUEUE_BATCHES * batch_size()];
}

static size_t produce(void)
{
	const size_t first = state.produced;
	size_t next;

	for (next = first; next - first < QUEUE_BATCHES && next - state.consumed < QUEUE_BATCHES;) {
		get_all(state.heap, batch_at(next), batch_size());
		atomic_store_explicit(&state.produced, ++next, memory_order_release);
	}
	return (next - first) * batch_size();
}

/* The producer has counted these pairs. */
static size_t consume(void)
{
	const size_t end = state.produced;
	size_t next;

	for (next = state.consumed; next != end;) {
		put_all(state.heap, batch_at(next), batch_size());
		atomic_store_explicit(&state.consumed, ++next, memory_order_release);
	}
	return 0;
}

static void drain(void)
{
	consume();
}

void replace_and_fill(void)
{
	size_t pass, i;

	get_live();
	for (pass = 0; pass < FILL_PASSES; pass++) {
		const struct step *step = take_steps(state.live);

		for (i = 0; i < state.live; i++, step++) {
			replace_one(state.heap, live, step);
			touch_pages(live[step->slot], step->size);
		}
	}
	put_live();
}

const struct pattern *find_pattern(const char *name)
{
	static const struct pattern patterns[] = {
		{ "pairs", .run = pairs },
		{ "replace", get_live, put_live, .run = replace },
		{ "two-pools", get_both, put_both, .run = alternate },
		{ "burst", .run = burst },
		{ "two-threads", .run = pairs, .run_beside = pairs },
		{ "across", .end = drain, .run = produce, .run_beside = consume },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!strcmp(patterns[i].name, name))
			return &patterns[i];
	errx(2, "no such pattern: %s", name);
}
