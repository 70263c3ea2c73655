// SPDX-License-Identifier: GPL-2.0-only
/* Preloaded into poolmemctl: the kernel's channels turn into holders of a kind from the future. */

#include <stdarg.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/poolmem.h>

#define NEW_KIND	99

static void change_kinds(const struct poolmem_ioc_report *report)
{
	struct poolmem_holder_record *holder;

	for (uint64_t at = 0; at < report->length; at += holder->record.length) {
		holder = (void *)(uintptr_t)(report->records + at);
		if (holder->record.type == POOLMEM_RECORD_HOLDER &&
		    holder->kind == POOLMEM_NODE_CHANNEL)
			holder->kind = NEW_KIND;
	}
}

int ioctl(int fd, unsigned long command, ...)
{
	struct poolmem_ioc_report *report;
	va_list arguments;
	int ret;

	va_start(arguments, command);
	report = va_arg(arguments, void *);
	va_end(arguments);

	if (command == POOLMEM_IOC_REPORT)
		report->types &= ~(1U << POOLMEM_RECORD_CHANNEL);
	ret = syscall(SYS_ioctl, fd, command, report);
	if (!ret && command == POOLMEM_IOC_REPORT && report->length <= report->capacity)
		change_kinds(report);
	return ret;
}
