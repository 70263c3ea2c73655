#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# AddressSanitizer and Memcheck report each misuse in sanitizers/cases.c, and nothing else.
set -u

here=$(dirname "$(realpath "$0")")
. "$here/../lib/tap.sh"

programs=${BUILD:-$here/../../build}/sanitizers
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# holds TOOL COMMAND...: if not, it shows what the tool said.
holds() {
	"${@:2}" || ! head -n 80 "$work/$1.log"
}

# judge TOOL PID PATTERN
judge() {
	local name expected seen

	wait "$2"
	check "$1: the program runs to its end" holds "$1" test $? = 0
	while read -r name expected seen; do
		check "$1: ${name//_/ }" holds "$1" test "$seen" = "$expected"
	done <"$work/$1"
	check "$1: it describes the misuse" holds "$1" grep -q "$3" "$work/$1.log"
}

ASAN_OPTIONS=halt_on_error=0:suppress_equal_pcs=0:symbolize=0:print_legend=0 \
	"$programs/asan" >"$work/asan" 2>"$work/asan.log" &
asan=$!
valgrind --sim-hints=lax-ioctls --leak-check=full --read-inline-info=no --vgdb=no \
	"$programs/memcheck" >"$work/memcheck" 2>"$work/memcheck.log" &
memcheck=$!

judge asan $asan 'AddressSanitizer: use-after-poison'
judge memcheck $memcheck "bytes inside a block of size [0-9,]* free'd"
check "memcheck: a held buffer is no leak" \
	holds memcheck grep -q 'definitely lost: 0 bytes' <(tail -n 12 "$work/memcheck.log")
finish
