// SPDX-License-Identifier: GPL-2.0-only
/* /dev/poolmem, and what to do if it will not open. */

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/poolmem.h>

#include "device.h"

static void explain_denial(void)
{
	const struct group *group = NULL;
	struct stat node;

	if (!stat(POOLMEM_DEVICE, &node) && node.st_gid && (node.st_mode & 0020))
		group = getgrgid(node.st_gid);
	if (group)
		fail(STATUS_DENIED,
		     "no permission to open %s: use sudo, or join the group '%s' and log in again",
		     POOLMEM_DEVICE, group->gr_name);
	fail(STATUS_DENIED, "no permission to open %s: use sudo, or ask for read and write access",
	     POOLMEM_DEVICE);
}

static void explain_absence(void)
{
	if (access("/sys/module/poolmem", F_OK))
		fail(STATUS_NO_MODULE, "the module is not loaded: run 'sudo modprobe poolmem'");
	fail(STATUS_NO_MODULE,
	     "the module is loaded, but %s is missing: in a container, pass the device in",
	     POOLMEM_DEVICE);
}

static int open_device(void)
{
	const int fd = open(POOLMEM_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == EACCES || errno == EPERM)
		explain_denial();
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		explain_absence();
	fail(STATUS_FAILED, "cannot open %s: %m", POOLMEM_DEVICE);
}

int device_fd(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = open_device();
	return fd;
}

int device_call(unsigned long command, void *argument)
{
	return TEMP_FAILURE_RETRY(ioctl(device_fd(), command, argument)) < 0 ? -errno : 0;
}
