// SPDX-License-Identifier: MIT
/* The library: buffers as from malloc(), and no system call once the thread's cache is warm. */

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <poolmem.h>

#define FRAME_BYTES	(1920 * 1080 * 3 / 2)
#define PAIRS		1000000

static void *allocate(struct poolmem *pool, size_t size)
{
	void *buffer = poolmem_alloc(pool, size);

	if (!buffer)
		err(1, "poolmem_alloc");
	return buffer;
}

static uint64_t count_ioctls(struct poolmem *pool)
{
	struct poolmem_stats stats;

	if (poolmem_get_stats(pool, &stats))
		err(1, "poolmem_get_stats");
	return stats.ioctls;
}

int main(void)
{
	const struct poolmem_options options = { .budget = 256 << 20, .label = "greeter" };
	struct poolmem *pool = poolmem_open(NULL, O_RDWR, &options);
	char *message, *frame;
	uint64_t before;
	int i;

	if (!pool)
		err(1, "poolmem_open");

	message = allocate(pool, 64);
	snprintf(message, 64, "hello from the library");
	printf("a message of 64 bytes at offset %#" PRIx64 ": \"%s\"\n",
	       poolmem_offset(pool, message), message);

	frame = memset(allocate(pool, FRAME_BYTES), 0x80, FRAME_BYTES);
	printf("a 1080p frame of %d bytes at offset %#" PRIx64 "\n", FRAME_BYTES,
	       poolmem_offset(pool, frame));

	/* Reading the count is an ioctl too. */
	before = count_ioctls(pool) + 1;
	for (i = 0; i < PAIRS; i++)
		poolmem_free(pool, allocate(pool, FRAME_BYTES));
	printf("ioctls to allocate and free %d more frames: %" PRIu64 "\n", PAIRS,
	       count_ioctls(pool) - before);

	puts("Press Enter to free them.");
	fflush(stdout);
	getchar();

	poolmem_free(pool, message);
	/* Closing frees the frame. So would a crash. */
	poolmem_close(pool);
	return 0;
}
