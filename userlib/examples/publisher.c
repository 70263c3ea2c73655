// SPDX-License-Identifier: MIT
/* publisher POOL COUNT LINE...: waits for COUNT subscribers, and sends each line to all. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <poolmem.h>

int main(int argc, char **argv)
{
	const struct poolmem_channel_options options = { .flags = POOLMEM_BROADCAST };
	struct poolmem *pool = argc > 2 ? poolmem_open(argv[1], O_RDWR | O_CREAT, NULL) : NULL;
	const int news = pool ? poolmem_channel_open(pool, "news", O_WRONLY, &options) : -1;

	if (news < 0 || poolmem_channel_await(pool, news, atoi(argv[2]), -1))
		err(1, "%s", argc > 2 ? argv[1] : "usage: publisher POOL COUNT LINE...");
	for (int i = 3; i < argc; i++) {
		const size_t length = strlen(argv[i]);
		const struct poolmem_message line = { poolmem_alloc(pool, length + 1), length, 0 };

		if (line.buffer)
			memcpy(line.buffer, argv[i], length);
		if (!line.buffer || poolmem_send(pool, news, &line, 1, 0) < 0)
			err(1, "line %d", i - 2);
	}
}
