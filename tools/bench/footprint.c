// SPDX-License-Identifier: GPL-2.0-only
/*
 * footprint SEED: resident memory and all metadata over requested bytes.
 *
 * Every page of every buffer is written. The figure is the worst of those taken
 * while each buffer is replaced, at random, several times over.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <poolmem.h>

#include "measure.h"

#define REQUESTED	(512 * MIB)
#define TURNOVERS	8
#define MAX_BUFFERS	200000

static struct {
	void *address;
	size_t size;
} buffers[MAX_BUFFERS];
static size_t count, requested;

/* The library's table of states: the only mapping that is neither dumped nor given huge pages. */
static uint64_t library_bytes(void)
{
	FILE *smaps = fopen("/proc/self/smaps", "r");
	unsigned long long kib = 0, total = 0;
	char line[512];

	must(smaps);
	while (fgets(line, sizeof(line), smaps)) {
		if (!strncmp(line, "Rss:", strlen("Rss:")))
			kib = strtoull(line + strlen("Rss:"), NULL, 10);
		else if (!strncmp(line, "VmFlags:", strlen("VmFlags:")) && strstr(line, " dd") &&
			 strstr(line, " nh"))
			total += kib;
	}
	fclose(smaps);
	must(total);
	return total * KIB;
}

static void fill_up(struct poolmem *pool, size_t least, size_t most)
{
	for (; requested < REQUESTED; requested += buffers[count++].size) {
		must(count < MAX_BUFFERS);
		buffers[count].size = log_uniform(least, most);
		buffers[count].address = poolmem_alloc(pool, buffers[count].size);
		must(buffers[count].address);
		touch_pages(buffers[count].address, buffers[count].size);
	}
}

static void free_one(struct poolmem *pool)
{
	const size_t slot = random_below(count);

	must(!poolmem_free(pool, buffers[slot].address));
	requested -= buffers[slot].size;
	buffers[slot] = buffers[--count];
}

static void measure(const char *name, size_t least, size_t most)
{
	struct poolmem *pool = poolmem_open(NULL, O_RDWR, NULL);
	struct poolmem_stats stats;
	size_t turnover, left;
	double worst = 0;

	must(pool);
	count = 0;
	requested = 0;
	fill_up(pool, least, most);
	for (turnover = 0; turnover < TURNOVERS; turnover++) {
		for (left = count; left; left--) {
			free_one(pool);
			fill_up(pool, least, most);
		}
		must(!poolmem_get_stats(pool, &stats));
		worst = MAX(worst, (double)(stats.resident_bytes + stats.metadata_bytes +
					    library_bytes()) / requested);
	}
	figure(worst, "%s", name);
	poolmem_close(pool);
}

int main(int argc __attribute__((unused)), char **argv)
{
	seed_random(argv[1]);
	measure("64 KiB + 1", 64 * KIB + 1, 64 * KIB + 1);
	measure("1 MiB + 1", MIB + 1, MIB + 1);
	measure("3,110,400 B", 3110400, 3110400);
	measure("32 KiB-4 MiB", 32 * KIB, 4 * MIB);
	measure("16 B-32 KiB", 16, 32 * KIB);
	return 0;
}
