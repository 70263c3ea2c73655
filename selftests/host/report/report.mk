# SPDX-License-Identifier: GPL-2.0-only
# Deriving nodes and edges needs no pool, so odd reports are made up and tested natively.

DERIVE_TEST := $(B)/report/derive_test
HOST_TESTS += $(DERIVE_TEST)

$(DERIVE_TEST): selftests/host/report/derive_test.c \
		$(addprefix userlib/src/report/,derive.c dominators.c graph.c records.c) \
		$(B)/libpoolmem.a | $(or $(KSELFTEST_DIR),$(CACHE)/tools/linux-tools)
	$(call quiet,CC)$(CC) $(CPPFLAGS) -Iuserlib/src -isystem $(KSELFTEST_DIR) $(CFLAGS) \
		-fsanitize=address,undefined -fno-sanitize-recover=all -o $@ $(filter %.c,$^)
