// SPDX-License-Identifier: GPL-2.0-only
/* A kernel object for each message, passed over a socket: a memfd, or one from $DMA_HEAP. */

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-heap.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "transport.h"

const size_t transport_batch = 1;

struct port {
	int socket;
	int receive_flags;
};

static int sockets[2], heap = -1;

struct envelope {
	struct msghdr header;
	struct iovec body;
	size_t size;

	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

void transport_prepare(unsigned int ports __maybe_unused)
{
	const char *path = getenv("DMA_HEAP");

	must(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
	if (path) {
		heap = open(path, O_RDONLY);
		must(heap >= 0);
	}
}

struct port *transport_join(const struct wiring *wiring)
{
	struct port *port = malloc(sizeof(*port));

	if (wiring->port > 1)
		errx(2, "a socket joins only two parties");
	must(port);
	*port = (struct port){ sockets[wiring->port], wiring->blocking ? 0 : MSG_DONTWAIT };
	return port;
}

void transport_leave(struct port *port)
{
	free(port);
}

static void map(struct parcel *parcel, int protection)
{
	parcel->data = mmap(NULL, parcel->size, protection, MAP_SHARED, parcel->handle, 0);
	must(parcel->data != MAP_FAILED);
}

void transport_get(struct port *port __maybe_unused, struct parcel *parcel, size_t size)
{
	struct dma_heap_allocation_data request = { .len = size, .fd_flags = O_RDWR };

	if (heap >= 0) {
		must(!ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &request));
		parcel->handle = request.fd;
	} else {
		parcel->handle = memfd_create("parcel", 0);
		must(!ftruncate(parcel->handle, size));
	}
	parcel->size = size;
	map(parcel, PROT_READ | PROT_WRITE);
}

static struct cmsghdr *prepare(struct envelope *envelope)
{
	envelope->body = (struct iovec){ &envelope->size, sizeof(envelope->size) };
	envelope->header = (struct msghdr){
		.msg_iov = &envelope->body,
		.msg_iovlen = 1,
		.msg_control = envelope->control,
		.msg_controllen = sizeof(envelope->control),
	};
	return (struct cmsghdr *)envelope->control;
}

void transport_send(struct port *port, const struct parcel *parcels, size_t count)
{
	for (; count--; parcels++) {
		struct envelope envelope = { .size = parcels->size };
		struct cmsghdr *rights = prepare(&envelope);

		rights->cmsg_level = SOL_SOCKET;
		rights->cmsg_type = SCM_RIGHTS;
		rights->cmsg_len = CMSG_LEN(sizeof(int));
		memcpy(CMSG_DATA(rights), &parcels->handle, sizeof(int));
		must(sendmsg(port->socket, &envelope.header, 0) > 0);
		transport_release(port, parcels);
	}
}

size_t transport_receive(struct port *port, struct parcel *parcels, size_t count __maybe_unused)
{
	struct envelope envelope = {};
	const struct cmsghdr *rights = prepare(&envelope);

	while (recvmsg(port->socket, &envelope.header, port->receive_flags) < 0)
		must(errno == EAGAIN);
	parcels->size = envelope.size;
	memcpy(&parcels->handle, CMSG_DATA(rights), sizeof(int));
	map(parcels, PROT_READ);
	return 1;
}

void transport_release(struct port *port __maybe_unused, const struct parcel *parcel)
{
	must(!munmap(parcel->data, parcel->size) && !close(parcel->handle));
}
