# SPDX-License-Identifier: GPL-2.0-only
# Line coverage of module/ and userlib/src/ by the tests. It has a build folder of its own.

COVERAGE := $(BUILD)/coverage

.PHONY: coverage coverage-run

coverage: setup-vm setup-test ## measure the lines that the guest tests, or TESTS, reach
	$(Q)$(MAKE) coverage-run B=$(COVERAGE) KERNEL=debug POOLMEM_COVERAGE=1

ifeq ($(POOLMEM_COVERAGE),1)
export POOLMEM_COVERAGE
override LDFLAGS += --coverage
$(B)/userlib/%.o: LIB_CFLAGS += -O0 --coverage -fprofile-update=atomic
$(B)/libpoolmem.a: $(B)/selftests/guest/coverage/exit.o

$(B)/selftests/guest/coverage/exit.o: selftests/guest/coverage/exit.c
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(B)/selftests/guest/coverage/segment_test: selftests/host/segment/segment_test.c \
		selftests/lib/common.c $(B)/libpoolmem.a
	$(call quiet,CC)$(CC) $(CPPFLAGS) -Iselftests -isystem $(KSELFTEST_DIR) $(CFLAGS) -O0 \
		$(LDFLAGS) -pthread -o $@ $^

# Segments are tested natively. The fuzzer is left out, so that no line counts by chance.
coverage-run: vm-ready
	$(Q)$(MAKE) selftests $(CACHE)/tools/promtool $(B)/selftests/guest/coverage/segment_test
	$(Q)OUT=$(B)/out TIMEOUT=$(or $(TIMEOUT),2h) $(VM) \
		'selftests/guest/coverage/collect $(filter-out $(FUZZ),$(call chosen,$(GUEST_TESTS)))'
	$(Q)find $(B) -name '*.gcda' -delete
	$(Q)tar -C $(B) -xf $(B)/out/counts.tar --no-overwrite-dir
	$(Q)$(B)/selftests/guest/coverage/segment_test >/dev/null
	$(Q)selftests/guest/coverage/report $(B) $(MODULE_SOURCE)
	$(Q)selftests/run-summary $(B)/out/tests.tap
endif
