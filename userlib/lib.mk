# SPDX-License-Identifier: MIT
SONAME = libpoolmem.so.0
LIB_SOURCES := $(wildcard userlib/src/*.c userlib/src/*/*.c)
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(B)/%.o)
LIB_CFLAGS = -fPIC -fno-semantic-interposition -pthread

# Thread exit and fork call into the library, so it must never be unloaded.
LIB_LDFLAGS = -shared -pthread -Wl,-z,nodelete,-z,defs,--version-script=userlib/libpoolmem.map

PROGRAMS += $(B)/libpoolmem.a $(B)/libpoolmem.so

.PHONY: lib
lib: $(B)/libpoolmem.a $(B)/libpoolmem.so ## build only the library

$(B)/userlib/src/%.o: userlib/src/%.c userlib/lib.mk
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(CFLAGS) $(LIB_CFLAGS) -MMD -MP -c -o $@ $<

# The library talks to Memcheck if Valgrind's header is installed. The stamp notices that changing.
MEMCHECK := $(shell $(CC) $(CPPFLAGS) -E -include valgrind/memcheck.h -x c /dev/null \
	>/dev/null 2>&1 && echo yes || echo no)

$(B)/userlib/src/debug/poison.o: $(B)/userlib/memcheck-$(MEMCHECK)

$(B)/userlib/memcheck-yes $(B)/userlib/memcheck-no:
	$(Q)mkdir -p $(@D); rm -f $(@D)/memcheck-*; touch $@

$(B)/libpoolmem.a: $(LIB_OBJECTS)
	$(call quiet,AR)rm -f $@; $(AR) rcs $@ $^

$(B)/libpoolmem.so.$(VERSION): $(LIB_OBJECTS) userlib/libpoolmem.map
	$(call quiet,LD)$(CC) $(CFLAGS) $(LDFLAGS) $(LIB_LDFLAGS) -Wl,-soname,$(SONAME) \
		-o $@ $(LIB_OBJECTS)

$(B)/libpoolmem.so: $(B)/libpoolmem.so.$(VERSION)
	$(Q)ln -sf $(<F) $(B)/$(SONAME)
	$(Q)ln -sf $(<F) $@

-include $(LIB_OBJECTS:.o=.d)
