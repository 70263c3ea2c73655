# SPDX-License-Identifier: GPL-2.0-only
# What a program that adopts poolmem meets: the installed files, the manual's code and the hooks.

HOST_TESTS += selftests/adoption/install_test.sh
GUEST_TESTS += $(B)/adoption/sqlite_test selftests/adoption/examples_test.sh

selftests/adoption/install_test.sh: | installables
selftests/adoption/examples_test.sh: | $(B)/adoption/manual

$(B)/adoption/sqlite_test: selftests/adoption/sqlite_test.c $(B)/selftests/lib/common.o \
		$(B)/libpoolmem.a | $(or $(KSELFTEST_DIR),$(CACHE)/tools/linux-tools)
	$(call quiet,CC)$(CC) $(CPPFLAGS) -Iselftests -isystem $(KSELFTEST_DIR) $(CFLAGS) \
		$(LDFLAGS) -pthread -o $@ $^ -lsqlite3

$(B)/adoption/manual: README.md docs/guide.md selftests/adoption/programs.awk $(B)/libpoolmem.a
	$(call quiet,CC)rm -rf $@ $@.new; mkdir $@.new
	$(Q)awk -v folder=$@.new -f $(filter %.awk,$^) $(filter %.md,$^)
	$(Q)for source in $@.new/*.c; do $(CC) -Iuserlib/include $(CFLAGS) -Werror -pthread \
		$(LDFLAGS) -o $${source%.c} $$source $(B)/libpoolmem.a || exit; done
	$(Q)mv $@.new $@
