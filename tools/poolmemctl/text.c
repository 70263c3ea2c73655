// SPDX-License-Identifier: GPL-2.0-only
/* Labels, names and paths are arbitrary bytes. Here they become harmless text. */

#include <langinfo.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "text.h"

#define INVALID		WEOF
#define LAST_CHARACTER	0x10ffff
#define LONGEST_ESCAPE	6	/* for each byte of input */

static bool locale_is_utf8;

/* Text is always read as UTF-8. The user's locale only tells whether it can be shown so. */
void text_init(void)
{
	setlocale(LC_CTYPE, "");
	locale_is_utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	setlocale(LC_CTYPE, "C.UTF-8");
}

bool text_locale_is_utf8(void)
{
	return locale_is_utf8;
}

/* Returns the length of the first character, or 1 for an invalid byte. */
static size_t decode(const char *text, wint_t *character)
{
	mbstate_t state = {};
	wchar_t wide = (unsigned char)*text;
	const size_t length = wide < 0x80 ? 1 : mbrtowc(&wide, text, strnlen(text, 4), &state);
	const bool valid = length <= 4 && wide <= LAST_CHARACTER;

	*character = valid ? (wint_t)wide : INVALID;
	return valid ? length : 1;
}

/* Bidirectional marks count as printable, but can reorder a row so that it misleads. */
static bool is_harmless(wint_t c)
{
	return c != INVALID && iswprint(c) && c != 0x061c && c != 0x200e && c != 0x200f &&
	       !(c >= 0x2028 && c <= 0x202e) && !(c >= 0x2066 && c <= 0x2069);
}

/* @replace writes what stands for a character and returns its length, or 0 to keep it. */
static char *rewrite(const char *text, int (*replace)(char *out, wint_t character, char byte))
{
	char *copy = new_array(char, LONGEST_ESCAPE * strlen(text)), *out = copy;

	while (*text) {
		wint_t character;
		const size_t length = decode(text, &character);
		const int written = replace(out, character, *text);

		out = written ? out + written : mempcpy(out, text, length);
		text += length;
	}
	return copy;
}

static int replace_invalid(char *out, wint_t character, char byte __attribute__((unused)))
{
	return character == INVALID ? sprintf(out, "\xef\xbf\xbd") : 0;
}

static int replace_harmful(char *out, wint_t character, char byte)
{
	if (character == '\\' || character == '\n' || character == '\t')
		return sprintf(out, "\\%c", byte == '\n' ? 'n' : byte == '\t' ? 't' : byte);
	if (is_harmless(character) && (character < 0x80 || locale_is_utf8))
		return 0;
	if (character < 0x80 || character == INVALID)
		return sprintf(out, "\\x%02x", (unsigned char)byte);
	return sprintf(out, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
}

/* Both formats know three escapes. Any other reaches their reader as a visible backslash. */
static int replace_in_quotes(char *out, wint_t character, char byte)
{
	if (character == '"' || character == '\\' || character == '\n')
		return sprintf(out, "\\%c", byte == '\n' ? 'n' : byte);
	if (is_harmless(character))
		return 0;
	*out = '\\';
	return 1 + replace_harmful(out + 1, character, byte);
}

/* Graphviz also decodes HTML's entities, even in a plain label. */
static int replace_in_dot(char *out, wint_t character, char byte)
{
	return character == '&' ? sprintf(out, "&amp;") : replace_in_quotes(out, character, byte);
}

static int replace_in_json(char *out, wint_t character, char byte __attribute__((unused)))
{
	if (character < 0x7f || character > 0xffff || is_harmless(character))
		return 0;
	return sprintf(out, "\\u%04x", character);
}

char *text_valid(const char *text)
{
	return rewrite(text, replace_invalid);
}

char *text_escaped(const char *text)
{
	return rewrite(text, replace_harmful);
}

char *text_quoted(const char *text)
{
	return rewrite(text, replace_in_quotes);
}

char *text_for_dot(const char *text)
{
	return rewrite(text, replace_in_dot);
}

void text_print_json(const char *json)
{
	scoped_text safe = rewrite(json, replace_in_json);

	fputs(safe, stdout);
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text) {
		wint_t character;

		text += decode(text, &character);
		width += MAX(wcwidth(character), 0);
	}
	return width;
}
