// SPDX-License-Identifier: MIT
/* subscriber POOL: prints each line that is published, until the last publisher has left. */
#include <err.h>
#include <stdio.h>
#include <poolmem.h>

int main(int argc, char **argv)
{
	const struct poolmem_options patiently = { .wait_ms = -1 };
	const struct poolmem_channel_options options = { .flags = POOLMEM_BROADCAST };
	struct poolmem *pool = argc == 2 ? poolmem_open(argv[1], O_RDONLY, &patiently) : NULL;
	const int news = pool ? poolmem_channel_open(pool, "news", O_RDONLY, &options) : -1;
	struct poolmem_message line;
	ssize_t received;

	if (news < 0)
		err(1, "%s", argc == 2 ? argv[1] : "usage: subscriber POOL");
	while ((received = poolmem_recv(pool, news, &line, 1, 0)) > 0) {
		printf("%.*s\n", (int)line.length, (const char *)line.buffer);
		poolmem_free(pool, line.buffer);
	}
	if (received < 0)
		err(1, "poolmem_recv");
}
