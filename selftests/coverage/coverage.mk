# SPDX-License-Identifier: GPL-2.0-only
# Line coverage of module/ and userlib/src/ by the guest tests. It has a build folder of its own.

COVERAGE := $(BUILD)/coverage

.PHONY: coverage coverage-run

coverage: setup-vm setup-test ## measure the lines that the guest tests, or TESTS, reach
	$(Q)$(MAKE) coverage-run B=$(COVERAGE) KERNEL=debug POOLMEM_COVERAGE=1

ifeq ($(POOLMEM_COVERAGE),1)
export POOLMEM_COVERAGE
override LDFLAGS += --coverage
$(B)/userlib/src/%.o: LIB_CFLAGS += -O0 --coverage -fprofile-update=atomic
$(B)/libpoolmem.a: $(B)/selftests/coverage/exit.o

$(B)/selftests/coverage/exit.o: selftests/coverage/exit.c
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# The fuzzer is left out: its processes are killed before they can write their counts.
coverage-run: vm-ready
	$(Q)$(MAKE) selftests $(CACHE)/tools/promtool
	$(Q)OUT=$(B)/out TIMEOUT=$(or $(TIMEOUT),2h) \
		$(VM) 'selftests/coverage/collect $(filter-out $(FUZZ),$(call chosen,$(GUEST_TESTS)))'
	$(Q)find $(B) -name '*.gcda' -delete
	$(Q)tar -C $(B) -xf $(B)/out/counts.tar --no-overwrite-dir
	$(Q)selftests/coverage/report $(B) $(MODULE_SOURCE)
	$(Q)selftests/run-summary $(B)/out/tests.tap
endif
