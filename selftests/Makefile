# SPDX-License-Identifier: GPL-2.0-only
# kselftest's usual targets, for those who start in this folder. The rules are in tests.mk.

.PHONY: all run_tests

all:
	$(MAKE) -C .. selftests

run_tests:
	$(MAKE) -C .. selftests-run
