#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs the examples, and the programs in the README and the guide.
set -uo pipefail

root=$(dirname "$(realpath "$0")")/../../..
. "$root/selftests/lib/tap.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# prints TEXT COMMAND...
prints() {
	local output

	output=$("${@:2}") && diff <(echo "$1") - <<<"$output"
}

copies() {
	head -c "$1" /dev/urandom >"$work/from" &&
		"$BUILD/examples/copy" "$work/from" "$work/to" && cmp "$work/from" "$work/to"
}

spares_its_source() {
	echo text >"$work/from"
	! "$BUILD/examples/copy" "$work/from" "$work/from" && prints text cat "$work/from"
}

reaches_two_subscribers() {
	local first second

	prints $'one\n\nthree' "$BUILD/examples/subscriber" "$work/news" &
	first=$!
	prints $'one\n\nthree' "$BUILD/examples/subscriber" "$work/news" &
	second=$!
	"$BUILD/examples/publisher" "$work/news" 2 one "" three && wait $first && wait $second
}

fits_in_25_lines() {
	(($(wc -l <"$root/userlib/examples/$1.c") <= 25))
}

serves_two_callers() {
	local server status

	"$BUILD/examples/server" "$work/calls" &
	server=$!
	prints HELLO "$BUILD/examples/caller" "$work/calls" hello &&
		prints AGAIN "$BUILD/examples/caller" "$work/calls" again
	status=$?
	kill $server
	wait $server
	return $status
}

check "the publisher reaches two subscribers" reaches_two_subscribers
for program in publisher subscriber; do
	check "the $program fits in 25 lines" fits_in_25_lines $program
done
check "the server serves two callers" serves_two_callers
check "the worker stops at its limit, is confined, and its results outlive it" prints \
	"$(echo 'worker: Bad system call'; printf 'result: 1048576 bytes of %s\n' a b c d)" \
	"$BUILD/examples/sandbox"
for size in 3000001 262144 1 0; do
	check "the copier copies $size bytes" copies "$size"
done
check "the copier refuses to copy a file onto itself" spares_its_source
check "the README's program" prints "hello from a child that has gone" \
	"$BUILD/adoption/manual/README-1"
for source in "$BUILD"/adoption/manual/*.c; do
	check "${source##*/} succeeds" "${source%.c}"
done
finish
