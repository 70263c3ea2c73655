# SPDX-License-Identifier: GPL-2.0-only
# Building the kselftests, and running every test.

#: TESTS=	only these tests, named as alloc, alloc_test or alloc_test.sh
#: KSELFTEST_DIR=	a kernel's tools/testing/selftests, to save downloading the harness
KSELFTEST_DIR ?= $(CACHE)/tools/linux-tools
TEST_KERNELS := $(or $(KERNEL),6.1 6.12)
PARALLEL = $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc))

KSELFTESTS := $(patsubst %.c,$(B)/%,$(wildcard selftests/guest/*_test.c))
KSELFTEST_HELPERS := $(patsubst %.c,$(B)/%.o,$(wildcard selftests/lib/*.c))
KSELFTEST_LIBS = -luring
GUEST_TESTS += $(KSELFTESTS) $(wildcard selftests/guest/*_test.sh selftests/guest/*_test.py)

$(KSELFTESTS:=.o) $(KSELFTEST_HELPERS): $(B)/%.o: %.c | $(KSELFTEST_DIR)
	$(call quiet,CC) $(CC) $(CPPFLAGS) -Iselftests -isystem $(KSELFTEST_DIR) $(CFLAGS) \
		-pthread -MMD -MP -c -o $@ $<

$(KSELFTESTS): %: %.o $(KSELFTEST_HELPERS) $(B)/libpoolmem.a
	$(call quiet,LD) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) \
		$(LDLIBS) $(KSELFTEST_LIBS) -pthread

-include $(KSELFTESTS:=.d) $(KSELFTEST_HELPERS:.o=.d)

# TESTS= still accepts the name that a test had in an earlier release.
FORMER_NAME_32bit_test.sh := compat_test.sh

short_names = $(notdir $(1) $(basename $(1)) $(patsubst %_test,%,$(basename $(1))))
test_names = $(1) $(call short_names,$(1) $(FORMER_NAME_$(notdir $(1))))
is_chosen = $(if $(TESTS),$(filter $(TESTS),$(call test_names,$(1))),yes)
chosen = $(strip $(foreach t,$(1),$(if $(call is_chosen,$t),$t)))
UNKNOWN_TESTS = $(filter-out $(foreach t,$(HOST_TESTS) $(GUEST_TESTS),$(call test_names,$t)),$(TESTS))

.PHONY: test test-programs test-tools selftests selftests-run

test-programs: $(call chosen,$(HOST_TESTS) $(GUEST_TESTS))
	$(if $(UNKNOWN_TESTS),$(error no such test: $(UNKNOWN_TESTS)),@:)

test-tools: $(CACHE)/tools/promtool
	@:

test: setup-vm setup-test ## run the host tests, and the guest tests on 6.1 and 6.12, or on KERNEL
	$(Q)$(MAKE) $(PARALLEL) programs test-programs test-tools \
		$(if $(call chosen,$(GUEST_TESTS)),$(foreach k,$(TEST_KERNELS),$(call vm_needs,$k)))
	$(Q)PATH=$$PATH:$(CACHE)/tools selftests/run-all '$(call chosen,$(HOST_TESTS))' \
		'$(call chosen,$(GUEST_TESTS))' $(TEST_KERNELS)

selftests: programs $(call chosen,$(GUEST_TESTS)) ## only build the guest tests

selftests-run: selftests ## run the guest tests on this machine, which has the module loaded
	@test -c /dev/poolmem || { echo "No /dev/poolmem: load the module first." >&2; exit 1; }
	$(Q)selftests/run $(call chosen,$(GUEST_TESTS)) | tee $(B)/selftests.tap
	$(Q)selftests/run-summary $(B)/selftests.tap
