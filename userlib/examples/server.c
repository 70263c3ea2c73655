// SPDX-License-Identifier: MIT
/* Turns the text of each request to upper case, in place, and sends it back. Runs until killed. */

#include <ctype.h>
#include <err.h>

#include <poolmem.h>

int main(int argc, char **argv)
{
	struct poolmem_service *service;
	struct poolmem_service_request request;
	struct poolmem *pool;

	if (argc != 2)
		errx(2, "usage: server POOL");
	pool = poolmem_open(argv[1], O_RDWR | O_CREAT, NULL);
	service = pool ? poolmem_service_open(pool, "upper", "text") : NULL;
	if (!service)
		err(1, "%s", argv[1]);

	while (!poolmem_service_next(service, &request, -1)) {
		unsigned char *text = request.message.buffer;

		for (size_t i = 0; i < request.message.length; i++)
			text[i] = toupper(text[i]);
		if (poolmem_service_reply(service, request.caller, &request.message, 0))
			err(1, "poolmem_service_reply");
	}
	err(1, "poolmem_service_next");
}
