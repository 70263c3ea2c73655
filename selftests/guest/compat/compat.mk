# SPDX-License-Identifier: GPL-2.0-only
# Programs of earlier releases keep working. The file "releases" lists those.

COMPAT := selftests/guest/compat

.PHONY: compat-test
compat-test: setup-vm setup-test ## run earlier releases' examples on today's module and library
	$(Q)$(COMPAT)/build-releases
	$(Q)$(MAKE) $(PARALLEL) lib $(foreach k,$(TEST_KERNELS),$(call vm_needs,$k))
	$(Q)selftests/run-all $(COMPAT)/symbols $(COMPAT)/programs $(TEST_KERNELS)
