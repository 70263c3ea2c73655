#!/bin/bash
# SPDX-License-Identifier: MIT
# What "make demo" shows. It needs the module loaded, and root to read debugfs.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
examples=${BUILD:-$here/../../build}/examples
debugfs=/sys/kernel/debug/poolmem
running=()

fifos=$(mktemp -d)
trap 'rm -rf "$fifos"' EXIT
mkfifo "$fifos/keyboard" "$fifos/screen"
exec {keyboard}<>"$fifos/keyboard"

# Shows an example's output up to its prompt, and leaves it waiting there with its buffers.
start() {
	local line

	echo "\$ examples/$1"
	"$examples/$1" <"$fifos/keyboard" >"$fifos/screen" {keyboard}>&- &
	running+=("$!")
	while read -r line; do
		[[ $line != "Press Enter"* ]] || return 0
		echo "$line"
	done <"$fifos/screen"
	return 1
}

pool_of() {
	awk '$1 == "poolmem-pool:" { print $2; exit }' "/proc/$1"/fdinfo/*
}

show() {
	echo "\$ cat $debugfs/$1"
	cat "$debugfs/$1"
}

echo "== A buffer by raw ioctls"
start raw
show "$(pool_of $!)/slabs"

printf '\n== Buffers from the library\n'
start hello
pool=$(pool_of $!)
show "$pool/slabs"
show "$pool/chunks"
show "$pool/clients"

printf '\n== Both pools, while the programs wait\n'
show summary

exec {keyboard}>&-
for pid in "${running[@]}"; do
	wait "$pid"
done
printf '\n== After they exit\n'
show summary

printf '\n== Sharing buffers between processes\n'
"$here/pipeline.sh"
