# SPDX-License-Identifier: GPL-2.0-only
CTL_OBJECTS := $(patsubst %.c,$(B)/%.o,$(wildcard tools/poolmemctl/*.c))
CTL_CPPFLAGS = -Iuserlib/src -DVERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags json-c))

PROGRAMS += $(B)/poolmemctl
LINT_CPPFLAGS += $(CTL_CPPFLAGS)

$(CTL_OBJECTS): $(B)/%.o: %.c
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(CTL_CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# It takes the library's report layer, which the shared library does not export.
$(B)/poolmemctl: $(CTL_OBJECTS) $(B)/libpoolmem.a
	$(call quiet,LD)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) \
		$(shell pkg-config --libs json-c) -lm

-include $(CTL_OBJECTS:.o=.d)
