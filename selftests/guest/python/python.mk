# SPDX-License-Identifier: GPL-2.0-only
# The Python package's tests. CPython's and PyTorch's take minutes, so each has its own target.

PYTHON_TESTS := $(B)/python/tests
GUEST_TESTS += selftests/guest/python/python_test.sh

selftests/guest/python/python_test.sh: | $(PYTHON_TESTS)

# Collecting the tests once compiles them, which would take an emulated guest much longer.
$(PYTHON_TESTS): $(wildcard selftests/guest/python/*.py) $(B)/python/poolmem
	$(call quiet,PYTHON)rm -rf $@; mkdir $@; cp $(filter %.py,$^) $@
	$(Q)selftests/guest/python/python_test.sh --collect-only >$@/collected || \
		{ cat $@/collected; rm -r $@; exit 1; }
