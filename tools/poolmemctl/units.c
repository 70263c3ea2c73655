// SPDX-License-Identifier: GPL-2.0-only
/* Sizes, numbers and times, as people read and type them. */

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <strings.h>

#include "units.h"

static const char prefixes[] = "KMGTPE";

struct size_text size_text(uint64_t bytes)
{
	double value = bytes / 1024.0;
	const char *prefix = prefixes;
	struct size_text size;

	while (value >= 1023.95) {
		value /= 1024;
		prefix++;
	}
	if (bytes < 1024)
		snprintf(size.text, sizeof(size.text), "%u B", (unsigned int)bytes);
	else
		snprintf(size.text, sizeof(size.text), "%.1f %ciB", value, *prefix);
	return size;
}

char *duration_text(uint64_t ms)
{
	const uintmax_t seconds = ms / 1000, minutes = seconds / 60, hours = minutes / 60;

	if (!minutes)
		return formatted("%ju.%jus", seconds, (uintmax_t)ms % 1000 / 100);
	if (!hours)
		return formatted("%jum%02jus", minutes, seconds % 60);
	if (hours < 24)
		return formatted("%juh%02jum", hours, minutes % 60);
	return formatted("%jud%02juh", hours / 24, hours % 24);
}

bool parse_number(const char *text, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

/* Returns the unit that follows a decimal number, or NULL. */
static const char *split_quantity(const char *text, long double *value)
{
	char *end;

	*value = strtold(text, &end);
	if (end == text || end != text + strspn(text, "0123456789."))
		return NULL;
	return end + strspn(end, " ");
}

bool parse_size(const char *text, uint64_t *bytes)
{
	long double value;
	const char *unit = split_quantity(text, &value), *prefix;

	if (!unit)
		return parse_number(text, bytes);

	prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
	if (prefix) {
		value *= UINT64_C(1024) << 10 * (prefix - prefixes);
		unit += tolower((unsigned char)unit[1]) == 'i' ? 2 : 1;
	}
	if ((*unit && strcasecmp(unit, "B") != 0) || value >= 0x1p64L)
		return false;
	*bytes = value;
	return true;
}

bool parse_duration(const char *text, int *ms)
{
	long double value;
	const char *unit = split_quantity(text, &value);

	if (!unit)
		return false;
	if (!*unit || !strcmp(unit, "s"))
		value *= 1000;
	else if (!strcmp(unit, "m") || !strcmp(unit, "min"))
		value *= 60000;
	else if (strcmp(unit, "ms") != 0)
		return false;
	if (value <= 0 || value > INT_MAX)
		return false;
	*ms = lroundl(value) ?: 1;
	return true;
}
