#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "make demo" runs its examples, and debugfs shows their buffers.
set -u

here=$(dirname "$(realpath "$0")")
. "$here/../lib/tap.sh"

if [[ ! -v POOLMEM_TEST_VM ]]; then
	skip "the demo" "its summaries would show this machine's other pools"
	finish
	exit
fi

output=$("$here/../../userlib/examples/demo.sh" 2>&1)
status=$?

succeeded() {
	echo "$output"
	((status == 0))
}

# The text under a heading, with one space between words.
section() {
	awk -v heading="== $1" '/^== / { on = index($0, heading) == 1; next }
		on { $1 = $1; print }' <<<"$output"
}

# shows HEADING PATTERN...
shows() {
	local text pattern

	text=$(section "$1")
	for pattern in "${@:2}"; do
		grep -qE "$pattern" <<<"$text" && continue
		echo "no '$pattern' in: $text"
		return 1
	done
}

no_pool_is_left() {
	shows "After they exit" '^pool clients' && ! section "After they exit" | grep '^[0-9]'
}

check "it succeeds" succeeded
check "the raw example's buffer is in debugfs" shows "A buffer by raw ioctls" \
	'got 1048576 at .*"hello from an ioctl"' '^0 1048576 run 128 1 1 1 0$'
check "the library example's buffers are in debugfs" shows "Buffers from the library" \
	'"hello from the library"' '^0 64 slab ' '^0 3145728 run ' '^0 0x0 0 q' \
	'^1 1 write 1 2 3145792 .* "hello" "greeter"$'
check "its million frames take under 100 ioctls" shows "Buffers from the library" \
	'1000000 more frames: [0-9]{1,2}$'
check "the summary has both pools" shows "Both pools" '^[0-9]+ 1 1 1048576 ' '^[0-9]+ 1 2 3145792 '
check "no pool is left afterwards" no_pool_is_left
check "the pipeline runs to its end" shows "Sharing buffers" '^Of [0-9]+ frames'
finish
