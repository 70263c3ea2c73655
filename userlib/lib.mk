# SPDX-License-Identifier: MIT
SONAME = libpoolmem.so.0
LIB_SOURCES := $(wildcard userlib/src/*.c userlib/src/*/*.c)
LIB_OBJECTS := $(LIB_SOURCES:userlib/src/%.c=$(B)/userlib/shared/%.o)
ARCHIVE_OBJECTS := $(LIB_SOURCES:%.c=$(B)/%.o)
LIB_CFLAGS = -fPIC -fno-semantic-interposition -pthread

# $(call cc_accepts,OPTIONS,SOURCE) is "yes" if the line SOURCE compiles with OPTIONS.
cc_accepts = $(shell echo '$(2)' | $(CC) $(CPPFLAGS) $(CFLAGS) $(1) -fsyntax-only -x c - \
	>/dev/null 2>&1 && echo yes)

# The two libraries reach their thread-local data differently, so each has its own objects.
#
# The shared one uses the initial-exec model, which needs no call. glibc keeps enough spare room
# for it even after dlopen(); musl keeps none. In a plugin, that model would claim such room for
# all of the plugin's own data too, and dlopen() would fail. So the archive keeps the default
# model, and src/core/fast.c avoids its cost.
$(LIB_OBJECTS): LIB_CFLAGS += -DPM_SHARED $(INITIAL_EXEC)
INITIAL_EXEC := $(if $(call cc_accepts,-include limits.h,int is_glibc = __GLIBC__;), \
	-ftls-model=initial-exec)

# Thread exit and fork call into the shared library, so it is never unloaded.
LIB_LDFLAGS = -shared -pthread -Wl,-z,nodelete,-z,defs,--version-script=userlib/libpoolmem.map

PROGRAMS += $(B)/libpoolmem.a $(B)/libpoolmem.so

.PHONY: lib
lib: $(B)/libpoolmem.a $(B)/libpoolmem.so ## build only the library

compile_lib = $(call quiet,CC)$(CC) $(CPPFLAGS) $(CFLAGS) $(LIB_CFLAGS) -MMD -MP -c -o $@ $<

$(B)/userlib/shared/%.o: userlib/src/%.c userlib/lib.mk
	$(compile_lib)

$(B)/userlib/src/%.o: userlib/src/%.c userlib/lib.mk
	$(compile_lib)

# The library talks to Memcheck if Valgrind's header is installed. The stamp notices that changing.
MEMCHECK := $(or $(call cc_accepts,-include valgrind/memcheck.h),no)

$(filter %/poison.o,$(LIB_OBJECTS) $(ARCHIVE_OBJECTS)): $(B)/userlib/memcheck-$(MEMCHECK)

$(B)/userlib/memcheck-yes $(B)/userlib/memcheck-no:
	$(Q)mkdir -p $(@D); rm -f $(@D)/memcheck-*; touch $@

$(B)/libpoolmem.a: $(ARCHIVE_OBJECTS)
	$(call quiet,AR)rm -f $@; $(AR) rcs $@ $^

$(B)/libpoolmem.so.$(VERSION): $(LIB_OBJECTS) userlib/libpoolmem.map
	$(call quiet,LD)$(CC) $(CFLAGS) $(LDFLAGS) $(LIB_LDFLAGS) -Wl,-soname,$(SONAME) \
		-o $@ $(LIB_OBJECTS)

$(B)/libpoolmem.so: $(B)/libpoolmem.so.$(VERSION)
	$(Q)ln -sf $(<F) $(B)/$(SONAME)
	$(Q)ln -sf $(<F) $@

-include $(LIB_OBJECTS:.o=.d) $(ARCHIVE_OBJECTS:.o=.d)
