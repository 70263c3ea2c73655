# SPDX-License-Identifier: GPL-2.0-only
# The core tests, linked statically against musl. They have a build folder of their own.

MUSL := $(B)/musl
MUSL_TESTS := $(patsubst %,$(MUSL)/selftests/guest/%_test,alloc budget cache cancel channel \
	descriptors fork graph hooks inherit leaks lifetime link reference view wait)

# Debian's musl-gcc does not search the kernel's headers, which lie among glibc's.
MUSL_KERNEL_HEADERS = $(wildcard $(addprefix /usr/include/,linux asm asm-generic \
	$(shell $(CC) -print-multiarch)/asm))
MUSL_MAKE = $(MAKE) $(PARALLEL) B=$(MUSL) CC=musl-gcc CPPFLAGS='-idirafter $(MUSL)/include'

.PHONY: musl-test
musl-test: setup-vm setup-test ## run the core tests, linked statically against musl
	$(Q)mkdir -p $(MUSL)/include && ln -sf $(MUSL_KERNEL_HEADERS) $(MUSL)/include
	$(Q)$(MUSL_MAKE) lib
	$(Q)$(MUSL_MAKE) LDFLAGS=-static KSELFTEST_LIBS= \
		KSELFTEST_HELPERS='$(addprefix $(MUSL)/selftests/lib/,common.o knobs.o)' \
		$(call chosen,$(MUSL_TESTS))
	$(Q)$(MAKE) $(PARALLEL) $(foreach k,$(TEST_KERNELS),$(call vm_needs,$k))
	$(Q)selftests/run-all '' '$(call chosen,$(MUSL_TESTS))' $(TEST_KERNELS)
