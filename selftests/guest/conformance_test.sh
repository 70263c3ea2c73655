#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The module agrees with Netty's traces, and the replay notices when a trace says otherwise.
set -u

here=$(dirname "$(realpath "$0")")
. "$here/../lib/tap.sh"

traces=$here/conformance/traces
folder=$(mktemp -d "/tmp/poolmem traces.XXXXXX")
trap 'rm -rf "$folder"' EXIT

# replays FOLDER STATUS TEXT
replays() {
	local output

	output=$("$BUILD/conformance/replay" "$1" 2>&1)
	(($? == $2)) && [[ $output == *"$3"* ]] && return
	echo "expected status $2 and '$3' in: $output"
	return 1
}

# written CONTENT STATUS TEXT
written() {
	printf %b "$1" >"$folder/my.trace"
	replays "$folder" "$2" "$3"
}

# doctored LINE COLUMN VALUE FIELD: spoils the last line too, which must not be the one named.
doctored() {
	awk -v line="$1" -v column="$2" -v value="$3" \
		'NR == line { $column = value } NR == 14 { $4 = 9 } 1' \
		"$traces/seed-example.trace" >"$folder/my.trace"
	replays "$folder" 1 "my.trace:$1: $4 differs"
}

malformed() {
	written "# a comment\n$1\n" 1 "my.trace:2: malformed line: $2"
}

one_bad_trace_of_two() {
	cp "$traces/seed-example.trace" "$folder/sound.trace"
	written "f 0 qInit 1" 1 "1 of 2 traces match"
}

page="8192 8192 0 0 qInit 1"
huge="68719476736 68719476736 -1 0 - 0"

check "the recorded traces match" replays "$traces" 0 "traces match"
check "an empty folder fails" replays "$folder" 1 "has no *.trace files"
check "a missing folder fails" replays "$folder/none" 1 "No such file"

check "a doctored size fails" doctored 8 4 32768 NORMALIZED
check "a doctored chunk fails" doctored 8 5 1 CHUNK
check "a doctored offset fails" doctored 9 6 32768 OFFSET
check "a doctored list fails" doctored 10 7 q050 LIST
check "a doctored chunk count fails" doctored 7 8 2 NCHUNKS
check "a doctored list after a free fails" doctored 12 3 gone LIST
check "a doctored chunk count after a free fails" doctored 13 4 0 NCHUNKS

check "CRLF, tabs, comments, blank lines and any ids are accepted" \
	written "# x\r\n\r\n \ta\tx/1  $page # y\r\nf x/1 qInit 1\r\na x/1 $page" 0 "all 3 op"
check "a trace may hold more than the machine's RAM" \
	written "a 1 $huge\na 2 $huge\nf 1 - 0\n" 0 "all 3 operations"

check "an unknown operation fails" malformed "alloc 0 $page" "it starts with neither"
check "a missing id fails" malformed "f" "ID is missing"
check "a missing field fails" malformed "a 0 8192 8192 0 0 qInit" "NCHUNKS is missing"
check "an extra field fails" malformed "a 0 $page 1" "it has too many fields"
check "a number with a suffix fails" malformed "a 0 8192k 8192 0 0 qInit 1" "REQUESTED is not"
check "a negative number fails" malformed "a 0 8192 8192 0 -1 qInit 1" "OFFSET is not"
check "an overflow fails" malformed "a 0 18446744073709559808 8192 0 0 qInit 1" "REQUESTED is too"
check "an unknown list fails" malformed "a 0 8192 8192 0 0 qinit 1" "LIST names no list"
check "a NUL fails" malformed "a 0 $page\0 more" "it contains a NUL"

check "an id in use fails" written "a 0 $page\na 0 $page\n" 1 "my.trace:2: cannot allocate"
check "an unknown id fails" written "a 0 $page\nf 00 qInit 1\n" 1 "my.trace:2: cannot free"
check "size 0 fails" written "a 0 0 0 0 0 qInit 1\n" 1 "my.trace:1: cannot allocate"
check "a trace without operations fails" written "# nothing\n" 1 "my.trace: no operations"
check "a good trace does not hide a bad one" one_bad_trace_of_two
finish
