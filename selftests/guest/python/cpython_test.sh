#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The tests write to the current folder, and one listens on the guest's loopback.
set -euo pipefail

busybox ip link set lo up
cd /tmp
PYTHONPATH=$BUILD/python:$BUILD/python/tests exec "$PYTHON" -m cpython_suite
