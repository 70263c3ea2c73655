# SPDX-License-Identifier: GPL-2.0-only
# Segments and views over ordinary memory need no pool, so they are tested natively. At -O0, the
# inline accessors keep their dead branches, which must not warn.

SEGMENT_TEST := $(B)/segment/segment_test
HOST_TESTS += $(SEGMENT_TEST) selftests/host/segment/exports_test.sh

SEGMENT_SOURCES := $(addprefix userlib/src/segment/,segment.c bulk.c view.c) selftests/lib/common.c

$(SEGMENT_TEST): selftests/host/segment/segment_test.c $(SEGMENT_SOURCES) $(B)/libpoolmem.a \
		| $(or $(KSELFTEST_DIR),$(CACHE)/tools/linux-tools)
	$(call quiet,CC)$(CC) $(CPPFLAGS) -Iselftests -isystem $(KSELFTEST_DIR) $(CFLAGS) -O0 -Werror \
		-fsanitize=address,undefined -fno-sanitize-recover=all -pthread -o $@ $^

selftests/host/segment/exports_test.sh: | $(B)/libpoolmem.so
