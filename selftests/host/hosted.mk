# SPDX-License-Identifier: GPL-2.0-only
# The module's portable layers in user space, behind the real library.

# The shim takes the place of module/os.
CORE_SOURCES := $(filter-out module/os/%,$(wildcard module/*/*.c selftests/host/shim/*.c))

# The kernel's dialect, and the warnings that it leaves off.
CORE_CFLAGS = -Iselftests/host/shim -idirafter module -fno-strict-aliasing -fno-strict-overflow \
	-Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers -pthread
HOSTED_LDFLAGS = -pthread -Wl,--wrap=open,--wrap=ioctl,--wrap=mmap,--wrap=munmap,--wrap=poll
HOSTED_OBJECTS := $(CORE_SOURCES:%.c=$(B)/hosted/%.o)

.PHONY: hosted
hosted: $(B)/hosted/libpoolmem.so ## build the library with the allocator inside, for measurements

# -MMD would leave out the module's headers, which -idirafter makes system headers.
$(HOSTED_OBJECTS): $(B)/hosted/%.o: %.c selftests/host/hosted.mk
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(CFLAGS) $(CORE_CFLAGS) -fPIC -fvisibility=hidden \
		-MD -MP -c -o $@ $<

$(B)/hosted/libpoolmem.map: userlib/libpoolmem.map
	$(call quiet,GEN)sed '0,/global:/s//global: close;/' $< >$@

$(B)/hosted/libpoolmem.so: $(LIB_OBJECTS) $(HOSTED_OBJECTS) $(B)/hosted/libpoolmem.map
	$(call quiet,LD)$(CC) $(CFLAGS) $(LDFLAGS) $(HOSTED_LDFLAGS) -shared \
		-Wl,-z,nodelete,-soname,$(SONAME),--version-script=$(filter %.map,$^) \
		-o $@ $(filter %.o,$^)
	$(Q)ln -sf $(@F) $(@D)/$(SONAME)

-include $(HOSTED_OBJECTS:.o=.d)
