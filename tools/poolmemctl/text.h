/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef POOLMEMCTL_TEXT_H
#define POOLMEMCTL_TEXT_H

#include "base.h"

void text_init(void);
bool text_locale_is_utf8(void);

/* Each returns a copy to free(). */
char *text_valid(const char *text);	/* U+FFFD in place of bytes that are not UTF-8 */
char *text_escaped(const char *text);	/* one line that is safe for a terminal */
char *text_quoted(const char *text);	/* for the inside of a string of Prometheus */
char *text_for_dot(const char *text);	/* likewise, of Graphviz */

/* In columns, of escaped text. */
size_t text_width(const char *text);

/* Serialized JSON may still have DEL, C1 controls and the like. This writes them as escapes. */
void text_print_json(const char *json);

#endif
