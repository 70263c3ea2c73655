#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The example pipeline in other start orders than the demo's: each program has a turn at being first.
set -u

here=$(dirname "$0")
# shellcheck source=../lib/tap.sh
. "$here/../lib/tap.sh"

start_in_order() {
	if [[ -r /sys/kernel/debug/poolmem/summary ]]; then
		check "$1 starts first" "$here/../../userlib/examples/pipeline.sh" "$@"
	else
		skip "$1 starts first" "debugfs is out of reach"
	fi
}

start_in_order recorder camera analyser
start_in_order camera analyser recorder
finish
