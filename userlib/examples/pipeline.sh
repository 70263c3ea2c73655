#!/bin/bash
# SPDX-License-Identifier: MIT
# pipeline.sh [analyser recorder camera]: starts the three in that order, kills and restarts the
# recorder mid-stream, and fails unless every frame is accounted for. It needs root, for debugfs.
set -euo pipefail

examples=${BUILD:-$(dirname "$(realpath "$0")")/../../build}/examples
frame_bytes=$((1920 * 1080 * 3 / 2))
hung_frame=3
depth=4
declare -A pid

fail() {
	echo "pipeline: $*" >&2
	exit 1
}

(($#)) || set -- analyser recorder camera
[[ $(printf '%s\n' "$@" | sort) == $'analyser\ncamera\nrecorder' ]] ||
	fail "name analyser, camera and recorder once each, not '$*'"

clean_up() {
	kill "${pid[@]}" 2>/dev/null || true
	rm -rf "$folder"
}

await() {
	local deadline=$((SECONDS + 60))

	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*"
		sleep 0.05
	done
}

has_device_open() {
	local fd

	for fd in "/proc/${pid[$1]}"/fd/*; do
		[[ ! $fd -ef /dev/poolmem ]] || return 0
	done
	return 1
}

start() {
	local arguments=("$folder/pool")

	[[ $1 != recorder ]] || arguments+=("$video")
	[[ $1 != camera ]] || arguments+=(2)
	"$examples/$1" "${arguments[@]}" >>"$folder/$1.log" &
	pid[$1]=$!
	await has_device_open "$1"
}

# stop PROGRAM SIGNAL STATUS; signal 0 lets it end by itself.
stop() {
	local status=0

	{
		kill "-$2" "${pid[$1]}" || true
		wait "${pid[$1]}" || status=$?
	} 2>/dev/null
	unset "pid[$1]"
	((status == $3)) || fail "$1 ended with status $status"
}

has_logged() {
	grep -q "$2" "$folder/$1.log"
}

# The fields are those of the row's heading, such as "queued". The recorder's queue is the deep one.
recorder_has() {
	awk -v field="$1" -v value="$2" -v depth=$depth '
		NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
		$column["depth"] == depth && $column[field] == value { found = 1 }
		END { exit !found }' "$books/channels"
}

pool_has() {
	grep -qx "$1 *$2" "$books/totals"
}

show() {
	echo "\$ cat $books/$1"
	cat "$books/$1"
}

folder=$(mktemp -d)
trap clean_up EXIT

# The first recorder's disk is a pipe that takes a few frames and then hangs.
video=$folder/disk
mkfifo "$video"
exec {disk}<>"$video"

echo "Starting $1, then $2, then $3; a frame is $frame_bytes bytes."
for program; do
	start "$program"
done
timeout 60 head -c $((hung_frame * frame_bytes)) <&"$disk" >/dev/null
books=/sys/kernel/debug/poolmem/$(awk '$1 == "poolmem-pool:" { print $2; exit }' \
	"/proc/${pid[camera]}"/fdinfo/*)
await recorder_has received $((hung_frame + 1))
await recorder_has queued $depth
await has_logged analyser brightness

printf '\nThe recorder hangs on frame %d, and the camera waits for it:\n' $hung_frame
show clients
show subscribers
stop recorder KILL 137
video=/dev/null
start recorder
await has_logged recorder '^frame [0-9][0-9]'
stop camera TERM 0
stop analyser 0 0
read -r frames _ <"$folder/camera.log"
await has_logged recorder "^frame $((frames - 1)) "
await pool_has used_bytes 0

printf '\nAfter SIGKILL, a new recorder, and the end of the stream:\n'
show channels
echo "\$ grep -E '^(used|reclaimed)' $books/totals"
grep -E '^(used|reclaimed)' "$books/totals"
show check
[[ $(<"$books/check") == $'structure: ok\nbalance: ok' ]] || fail "the books are wrong"

stop recorder TERM 143
await test ! -e "$books"
resumed=$(awk -v line=$((hung_frame + 1)) 'NR == line { print $2 }' "$folder/recorder.log")
((resumed > hung_frame + depth)) || fail "the new recorder got a frame of the old one's"
[[ $(<"$folder/recorder.log") == "$(seq -f 'frame %g recorded' 0 $((frames - 1)) |
	sed "$((hung_frame + 1)),${resumed}d")" ]] || fail "a recorder missed or repeated a frame"
awk '$2 % 256 != $5 { exit 1 }' "$folder/analyser.log" || fail "the analyser saw a spoiled frame"

printf '\nOf %d frames, %d were recorded in order, and %d were freed with the killed recorder.\n' \
	"$frames" $((frames - resumed + hung_frame)) $((1 + depth))
echo "The other $((resumed - hung_frame - 1 - depth)) came before the new one had subscribed."
echo "The analyser looked at $(wc -l <"$folder/analyser.log"). All have left, and the pool is gone."
