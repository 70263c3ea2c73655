# SPDX-License-Identifier: GPL-2.0-only
# The static library inside a shared object that a test loads with dlopen().

PLUGIN_FOLDER := $(B)/selftests/guest/plugin
GUEST_TESTS += $(PLUGIN_FOLDER)/plugin_test

$(PLUGIN_FOLDER)/plugin.so: selftests/guest/plugin/plugin.c selftests/guest/plugin/plugin.h \
		$(B)/libpoolmem.a
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -pthread -o $@ \
		$(filter-out %.h,$^)

$(PLUGIN_FOLDER)/plugin_test: selftests/guest/plugin/plugin_test.c selftests/lib/common.c \
		$(wildcard selftests/lib/*.h) $(B)/libpoolmem.a $(PLUGIN_FOLDER)/plugin.so \
		| $(or $(KSELFTEST_DIR),$(CACHE)/tools/linux-tools)
	$(call quiet,CC)$(CC) $(CPPFLAGS) -Iselftests -isystem $(KSELFTEST_DIR) $(CFLAGS) $(LDFLAGS) \
		-pthread -Wl,-rpath,'$$ORIGIN' -o $@ $(filter %.c %.a,$^) -ldl
