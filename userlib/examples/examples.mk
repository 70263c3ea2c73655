# SPDX-License-Identifier: MIT
# Each C file here is one program.
EXAMPLES := $(patsubst userlib/%.c,$(B)/%,$(wildcard userlib/examples/*.c))
PROGRAMS += $(EXAMPLES)

$(EXAMPLES): $(B)/examples/%: userlib/examples/%.c $(B)/libpoolmem.a
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -pthread -MMD -MP -o $@ $< \
		$(B)/libpoolmem.a $(LDLIBS) $(shell sed -n 's/.*include <liburing.h>/-luring/p' $<)

-include $(EXAMPLES:=.d)
