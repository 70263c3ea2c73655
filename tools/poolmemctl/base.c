// SPDX-License-Identifier: GPL-2.0-only
/* Failing, and the calls whose failure ends the program. */

#include <err.h>
#include <stdarg.h>

#include "base.h"
#include "text.h"

void fail(enum status status, const char *format, ...)
{
	va_list arguments;
	char *message;
	int length;

	va_start(arguments, format);
	length = vasprintf(&message, format, arguments);
	va_end(arguments);
	errx(status, "%s", text_escaped(must(length < 0 ? NULL : message)));
}

void *must(void *allocated)
{
	if (!allocated)
		errx(STATUS_FAILED, "out of memory");
	return allocated;
}

char *formatted(const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return must(length < 0 ? NULL : text);
}

void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		fail(STATUS_FAILED, "cannot write the output: %m");
}
