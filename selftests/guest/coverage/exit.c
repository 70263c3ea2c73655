// SPDX-License-Identifier: GPL-2.0-only
/* Joins the instrumented library: tests end with _exit(), which would lose gcov's counts. */

#include <gcov.h>
#include <sys/syscall.h>
#include <unistd.h>

void _exit(int status)
{
	__gcov_dump();
	for (;;)
		syscall(SYS_exit_group, status);
}
