# SPDX-License-Identifier: GPL-2.0-only
# What a program that adopts poolmem meets: the examples, the manual's code and the hooks.

GUEST_TESTS += $(B)/adoption/sqlite_test selftests/guest/adoption/examples_test.sh

selftests/guest/adoption/examples_test.sh: | $(B)/adoption/manual

$(B)/adoption/sqlite_test: selftests/guest/adoption/sqlite_test.c $(B)/selftests/lib/common.o \
		$(B)/libpoolmem.a | $(or $(KSELFTEST_DIR),$(CACHE)/tools/linux-tools)
	$(call quiet,CC)$(CC) $(CPPFLAGS) -Iselftests -isystem $(KSELFTEST_DIR) $(CFLAGS) \
		$(LDFLAGS) -pthread -o $@ $^ -lsqlite3

$(B)/adoption/manual: README.md docs/guide.md selftests/lib/programs.awk $(B)/libpoolmem.a
	$(call quiet,CC)rm -rf $@ $@.new; mkdir $@.new
	$(Q)awk -v folder=$@.new -f $(filter %.awk,$^) $(filter %.md,$^)
	$(Q)for source in $@.new/*.c; do $(CC) -Iuserlib/include $(CFLAGS) -Werror -pthread \
		$(LDFLAGS) -o $${source%.c} $$source $(B)/libpoolmem.a || exit; done
	$(Q)mv $@.new $@
