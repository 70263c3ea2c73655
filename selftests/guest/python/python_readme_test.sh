#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The README's Python program, with the package as pip installs it from a wheel.
set -euo pipefail

if [[ ${KERNEL-} == @(6.1|debug) ]]; then
	echo "1..0 # SKIP slow to emulate, and run on 6.12"
	exit
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# shellcheck disable=SC2016 # Markdown's backquotes
sed -n '/^```python$/,/^```$/{/^```/!p}' "$(dirname "$0")/../../../README.md" >"$work/example.py"
cd "$work"
PYTHONPATH=$BUILD/python/installed "${PYTHON:-/usr/bin/python3}" example.py |
	diff <(echo '[0, 1, 2, 3]') -
