# SPDX-License-Identifier: MIT
# The Python package as the tests and benchmarks use it, in $(B)/python. Users install it with pip.

#: PYTHON=/usr/bin/python3	the interpreter that the Python package is built and tested with
PYTHON ?= /usr/bin/python3
export PYTHON
PYTHON_CPPFLAGS = -isystem $(shell $(PYTHON) -c 'import sysconfig as s; print(s.get_path("include"))')
PYTHON_OBJECTS := $(patsubst %.c,$(B)/%.o,$(wildcard userlib/python/native/*.c))
PYTHON_EXTENSION := $(B)/userlib/python/_native.abi3.so
PYTHON_PACKAGE := $(B)/python/poolmem
LINT_CPPFLAGS += $(PYTHON_CPPFLAGS)

$(PYTHON_OBJECTS): $(B)/%.o: %.c
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(PYTHON_CPPFLAGS) $(CFLAGS) -fPIC -MMD -MP -c -o $@ $<

$(PYTHON_EXTENSION): userlib/python/native/exports.map $(PYTHON_OBJECTS) $(B)/libpoolmem.a
	$(call quiet,LD)$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -o $@ -Wl,--version-script=$^

# Compiled here, since a guest cannot write to the folder.
$(PYTHON_PACKAGE): $(wildcard userlib/python/poolmem/*.py) $(PYTHON_EXTENSION)
	$(call quiet,PYTHON)rm -rf $@; mkdir $@; cp $^ $@; $(PYTHON) -m compileall -q $@

-include $(PYTHON_OBJECTS:.o=.d)
