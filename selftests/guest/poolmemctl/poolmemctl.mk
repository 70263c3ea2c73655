# SPDX-License-Identifier: GPL-2.0-only
NEW_KIND := $(B)/selftests/guest/poolmemctl/new_kind.so

$(NEW_KIND): selftests/guest/poolmemctl/new_kind.c uapi/linux/poolmem.h
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<

selftests/guest/poolmemctl_test.py: | $(NEW_KIND)
