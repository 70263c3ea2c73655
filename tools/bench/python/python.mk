# SPDX-License-Identifier: GPL-2.0-only

.PHONY: bench-python

bench-python: vm-ready setup-test setup-torch ## compare the Python package with Queue and others
	$(Q)$(MAKE) $(B)/python/poolmem
	$(Q)TIMEOUT=$(or $(TIMEOUT),1h) MEM=$(or $(MEM),4G) $(VM) \
		'PYTHONPATH=$$BUILD/python $(PYTHON) tools/bench/python/compare.py $(BENCH_ARGS)'
