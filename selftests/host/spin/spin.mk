# SPDX-License-Identifier: GPL-2.0-only
# Checking the cache handshakes with spin.

HOST_TESTS += selftests/host/spin/model_test.sh
