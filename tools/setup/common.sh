# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the set-up, VM and lint scripts share: messages and the download cache.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/poolmem
PATH=$PATH:/usr/sbin:/sbin

progress() {
	printf '  %-7s %s\n' "$1" "$2" >&2
}

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# Hold the lock NAME until this shell or subshell ends. One lock per shell.
lock_cache() {
	mkdir -p "$CACHE/locks"
	exec 9>"$CACHE/locks/$1"
	flock -n 9 && return
	progress WAIT "for another build, which is preparing $1"
	flock 9
}

is_debian() {
	grep -qsx ID=debian /etc/os-release
}
