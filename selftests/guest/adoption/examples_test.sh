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
