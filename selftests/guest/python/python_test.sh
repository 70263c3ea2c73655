#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# python_test.sh [PYTEST-ARGUMENT...]: runs the Python package's tests, and prints TAP.
if [[ $# == 0 && ${KERNEL-} == @(6.1|debug) ]]; then
	echo "1..0 # SKIP slow to emulate, and run on 6.12"
	exit
fi
cd "$BUILD/python/tests" || exit
export PYTHONPATH=$BUILD/python PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
exec "${PYTHON:-/usr/bin/python3}" -m pytest -p no:cacheprovider --capture=no -qq --no-summary \
	--rootdir=. --confcutdir=. "$@"
