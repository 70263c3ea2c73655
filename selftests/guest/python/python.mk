# SPDX-License-Identifier: GPL-2.0-only
# The Python package's tests. CPython's and PyTorch's take minutes, so each has its own target.

PYTHON_TESTS := $(B)/python/tests
GUEST_TESTS += selftests/guest/python/python_test.sh selftests/guest/python/python_readme_test.sh
HOST_TESTS += selftests/packaging/pip_test.sh

selftests/guest/python/python_readme_test.sh selftests/packaging/pip_test.sh: | $(B)/python/installed
selftests/guest/python/python_test.sh: | $(PYTHON_TESTS)

# Collecting the tests once compiles them, which would take an emulated guest much longer.
$(PYTHON_TESTS): $(wildcard selftests/guest/python/*.py) $(B)/python/poolmem
	$(call quiet,PYTHON)rm -rf $@; mkdir $@; cp $(filter %.py,$^) $@
	$(Q)selftests/guest/python/python_test.sh --collect-only >$@/collected || \
		{ cat $@/collected; rm -r $@; exit 1; }

# The extra configuration keeps setuptools from building among the sources.
$(B)/python/installed: $(B)/python/poolmem userlib/python/setup.py userlib/python/pyproject.toml
	$(call quiet,PIP)rm -rf $@ $(@D)/wheel; mkdir $(@D)/wheel
	$(Q)printf '[build]\nbuild_base=%s\n[egg_info]\negg_base=%s\n' $(BUILD)/python/wheel \
		$(BUILD)/python/wheel >$(@D)/wheel/setup.cfg
	$(Q)DIST_EXTRA_CONFIG=$(BUILD)/python/wheel/setup.cfg $(PYTHON) -m pip wheel --quiet \
		--no-index --no-build-isolation --wheel-dir $(@D)/wheel ./userlib/python
	$(Q)$(PYTHON) -m pip install --quiet --no-index --root-user-action ignore --target $@ \
		$(@D)/wheel/*.whl

#: METHOD=fork	the start method for python-cpython-test
METHOD ?= fork

# $(call python_suite,SCRIPT)
python_suite = TIMEOUT=$(or $(TIMEOUT),1h) MEM=$(or $(MEM),4G) $(VM) 'set -o pipefail; \
	PYTHON=$(PYTHON) METHOD=$(METHOD) TEST_TIMEOUT=3600 \
	selftests/run selftests/guest/python/$(1) | tee $$OUT/$@.tap && \
	selftests/run-summary $$OUT/$@.tap'

.PHONY: python-cpython-test python-torch-test

python-cpython-test: vm-ready setup-test setup-cpython ## run CPython's own tests on the context
	$(Q)$(MAKE) $(PYTHON_TESTS)
	$(Q)$(call python_suite,cpython_test.sh)

python-torch-test: vm-ready setup-test setup-torch ## test tensors and DataLoader
	$(Q)$(MAKE) $(PYTHON_TESTS)
	$(Q)$(call python_suite,torch_test.sh)
