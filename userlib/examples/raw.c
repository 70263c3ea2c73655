// SPDX-License-Identifier: MIT
/* A buffer with nothing but the kernel's header: open, allocate, mmap. */

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <linux/poolmem.h>

int main(void)
{
	struct poolmem_ioc_alloc alloc = { .size = sizeof(alloc), .bytes = 1000000 };
	struct poolmem_ioc_free release = { .size = sizeof(release) };
	const int fd = open(POOLMEM_DEVICE, O_RDWR | O_CLOEXEC);
	size_t lead;
	char *pages;

	if (fd < 0)
		err(1, POOLMEM_DEVICE);

	/* The first allocation gives this client a private pool. */
	if (ioctl(fd, POOLMEM_IOC_ALLOC, &alloc))
		err(1, "POOLMEM_IOC_ALLOC");

	/* mmap() starts at a page, which a small buffer may not. */
	lead = alloc.offset % sysconf(_SC_PAGESIZE);
	pages = mmap(NULL, lead + alloc.usable, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		     alloc.offset - lead);
	if (pages == MAP_FAILED)
		err(1, "mmap");

	snprintf(pages + lead, alloc.usable, "hello from an ioctl");
	printf("asked for %llu bytes, got %llu at offset %#llx: \"%s\"\n", alloc.bytes,
	       alloc.usable, alloc.offset, pages + lead);

	puts("Press Enter to free it.");
	fflush(stdout);
	getchar();

	munmap(pages, lead + alloc.usable);
	release.offset = alloc.offset;
	if (ioctl(fd, POOLMEM_IOC_FREE, &release))
		err(1, "POOLMEM_IOC_FREE");
	return close(fd);
}
