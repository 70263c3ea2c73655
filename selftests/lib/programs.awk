# SPDX-License-Identifier: GPL-2.0-only
# Writes each C block of the Markdown files that has a main() to folder/PAGE-N.c.
/^```c$/ { inside = 1; code = ""; next }
inside && /^```$/ {
	inside = 0
	page = FILENAME
	gsub(/.*\/|\.md$/, "", page)
	if (code ~ /int main\(/)
		printf "%s", code > (folder "/" page "-" (++count[page]) ".c")
}
inside { code = code $0 "\n" }
