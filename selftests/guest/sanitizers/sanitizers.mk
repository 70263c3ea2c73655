# SPDX-License-Identifier: GPL-2.0-only
# One program, for AddressSanitizer and for Memcheck. Both use the library as it is shipped.

SANITIZER_CASES := $(B)/sanitizers/asan $(B)/sanitizers/memcheck

$(B)/sanitizers/asan: CASES_CFLAGS = -fsanitize=address -fsanitize-recover=address

$(SANITIZER_CASES): selftests/guest/sanitizers/cases.c selftests/lib/common.c $(B)/libpoolmem.so
	$(call quiet,CC)$(CC) $(CPPFLAGS) -Iselftests $(CFLAGS) -O1 $(CASES_CFLAGS) -pthread \
		-o $@ $(filter %.c,$^) -L$(B) -lpoolmem -Wl,-rpath,$(BUILD)

selftests/guest/sanitizers_test.sh: | $(SANITIZER_CASES)
