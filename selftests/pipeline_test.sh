#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The example pipeline, with each of its programs coming first, second and last.
set -u

pipeline=$(dirname "$0")/../userlib/examples/pipeline.sh
count=0 status=0

echo "TAP version 13"
echo "1..3"
for order in "analyser recorder camera" "recorder camera analyser" "camera analyser recorder"; do
	result="$((++count)) ${order// /_then_}"
	read -ra programs <<<"$order"
	if [[ ! -r /sys/kernel/debug/poolmem/summary ]]; then
		echo "ok $result # SKIP debugfs is out of reach"
	elif output=$("$pipeline" "${programs[@]}" 2>&1); then
		echo "ok $result"
	else
		echo "# ${output//$'\n'/$'\n'# }"
		echo "not ok $result"
		status=1
	fi
done
exit $status
