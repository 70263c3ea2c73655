# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# TAP for shell tests: source this, call check or skip for each result, and end with finish.

tap_count=0
tap_failures=0

# check NAME COMMAND...: passes if COMMAND does. Its output is shown only if it fails.
check() {
	local name=$1 tap_output

	shift
	((++tap_count))
	if tap_output=$("$@" 2>&1); then
		echo "ok $tap_count $name"
	else
		((++tap_failures))
		echo "# ${tap_output//$'\n'/$'\n'# }"
		echo "not ok $tap_count $name"
	fi
}

# skip NAME REASON
skip() {
	echo "ok $((++tap_count)) $1 # SKIP $2"
}

finish() {
	echo "1..$tap_count"
	((!tap_failures))
}
