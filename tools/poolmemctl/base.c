// SPDX-License-Identifier: GPL-2.0-only
/* Failing, and the calls whose failure ends the program. */

#include <err.h>
#include <stdarg.h>

#include "base.h"
#include "text.h"

static __attribute__((format(printf, 1, 0)))
char *format_list(const char *format, va_list arguments)
{
	char *text;

	return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

void fail(enum status status, const char *format, ...)
{
	va_list arguments;
	char *message;

	va_start(arguments, format);
	message = format_list(format, arguments);
	va_end(arguments);
	errx(status, "%s", text_escaped(message));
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

	va_start(arguments, format);
	text = format_list(format, arguments);
	va_end(arguments);
	return text;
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
