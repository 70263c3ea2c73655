/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_UNITS_H
#define POOLMEMCTL_UNITS_H

#include "base.h"

struct size_text {
	char text[16];
};

/* human(1536) is "1.5 KiB", and lasts until the end of the full expression. */
struct size_text size_text(uint64_t bytes);
#define human(bytes)	(size_text(bytes).text)

/* "0.3s", "12m05s" or "3d04h", to free. */
char *duration_text(uint64_t ms);

/* Each takes the whole text or returns false. */
bool parse_number(const char *text, uint64_t *number);	/* decimal, or hexadecimal after 0x */
bool parse_size(const char *text, uint64_t *bytes);	/* 4096, 64k, 1.5 GiB, 2MB */
bool parse_duration(const char *text, int *ms);		/* 2, 0.5s, 100ms, 1m */

#endif
