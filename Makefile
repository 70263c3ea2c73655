# SPDX-License-Identifier: GPL-2.0-only
# Shared settings and the ordinary build; "make help" lists the rest. Each part of the tree has
# its own *.mk, which may append to:
#   PROGRAMS	built before any guest starts
#   HOST_TESTS	run natively by "make test"; they print TAP, or are judged by their exit status
#   GUEST_TESTS	likewise, in the guest

VERSION = 0.2.0

#: B=build	the folder for what is built
#: KDIR=		the kernel that plain make builds for, if not the running one
#: V=1		show commands in full
B ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/poolmem
export BUILD := $(shell realpath -m $(B))

CFLAGS ?= -O2 -g
override CFLAGS += -Wall -Wextra
override CPPFLAGS += -D_GNU_SOURCE -Iuapi -Iuserlib/include

# A recipe starts with $(call quiet,CC) or $(Q).
Q := $(if $(filter 1,$(V)),,@)
quiet = $(if $(Q),@printf '  %-7s %s\n' '$(1)' '$(or $(2),$@)' >&2; )mkdir -p $(@D);

MAKEFLAGS += --no-print-directory --no-builtin-rules
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all
.PHONY: all module programs clean help FORCE

# These two use the lists that the others fill, so they come last.
LAST_FRAGMENTS := selftests/tests.mk tools/vm/vm.mk
FRAGMENTS ?= $(wildcard $(foreach d,userlib tools selftests,$d/*.mk $d/*/*.mk $d/*/*/*.mk))
include $(filter-out $(LAST_FRAGMENTS),$(FRAGMENTS)) $(LAST_FRAGMENTS)

all: lib module ## build poolmem.ko for the running kernel or KDIR, and the library

module:
	@test -e $(KDIR)/Makefile || { \
		echo "No kernel headers in $(KDIR). Install them, or set KDIR."; \
		echo "To try poolmem in a virtual machine instead, run: make demo"; \
		exit 1; } >&2
	$(Q)$(MAKE) -C $(KDIR) M=$(CURDIR) modules

programs: $(PROGRAMS) ## build the tools and examples
	@:

setup-%: FORCE
	$(Q)tools/setup/install-packages $*

$(CACHE)/tools/%:
	$(Q)tools/setup/fetch-tool $*

clean: ## remove what was built, but keep the download cache
	$(if $(filter $(BUILD:/=)/%,$(CURDIR)/),$(error B=$(B) holds the sources))
	$(Q)rm -rf $(B) poolmem.ko poolmem.mod* *.o .*.o .*.cmd Module.symvers modules.order
	$(Q)find module \( -name '*.o' -o -name '.*.cmd' -o -name '.*.d' \) -delete

help: ## list the targets and settings
	@echo Targets:
	@sed -n 's/^\([a-z][a-z0-9-]*\):.*## /  \1\t/p' $(MAKEFILE_LIST) | sort | expand -t 20
	@echo Settings:
	@sed -n 's/\t\t*/\t/; s/^#: /  /p' $(MAKEFILE_LIST) | expand -t 20
