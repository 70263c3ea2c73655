// SPDX-License-Identifier: MIT
/* Has the server turn a text to upper case. Either of the two may start first. */

#include <err.h>
#include <stdio.h>
#include <string.h>

#include <poolmem.h>

#define TIMEOUT_MS 30000

int main(int argc, char **argv)
{
	struct poolmem_message request = {}, reply;
	struct poolmem_caller *caller;
	struct poolmem *pool;

	if (argc != 3)
		errx(2, "usage: caller POOL TEXT");
	pool = poolmem_open(argv[1], O_RDWR | O_CREAT, NULL);
	caller = pool ? poolmem_caller_open(pool, "upper", "text") : NULL;
	if (!caller)
		err(1, "%s", argv[1]);

	request.length = strlen(argv[2]);
	request.buffer = poolmem_alloc(pool, request.length + 1);
	if (!request.buffer)
		err(1, "poolmem_alloc");
	memcpy(request.buffer, argv[2], request.length);

	/* The request is given away, and the reply is ours to free. */
	if (poolmem_call(caller, &request, &reply, 0, TIMEOUT_MS))
		err(1, "poolmem_call");
	printf("%.*s\n", (int)reply.length, (const char *)reply.buffer);
	poolmem_free(pool, reply.buffer);

	poolmem_caller_close(caller);
	poolmem_close(pool);
	return 0;
}
