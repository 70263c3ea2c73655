# SPDX-License-Identifier: GPL-2.0-only
# Installing, and the Debian packages.

#: PREFIX=/usr/local	where to install; also DESTDIR, BINDIR, LIBDIR, INCLUDEDIR and MANDIR
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man

INSTALL_FILES = DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' BINDIR='$(BINDIR)' LIBDIR='$(LIBDIR)' \
	INCLUDEDIR='$(INCLUDEDIR)' MANDIR='$(MANDIR)' VERSION=$(VERSION) SONAME=$(SONAME) \
	tools/install/files

.PHONY: installables install uninstall modules_install deb deb-test

installables: lib $(B)/poolmemctl
	@:

install: installables ## install the library, headers, poolmemctl and man pages
	$(Q)$(INSTALL_FILES) install

uninstall: ## remove what install installed
	$(Q)$(INSTALL_FILES) uninstall

modules_install: module ## install poolmem.ko, under INSTALL_MOD_PATH or DESTDIR if set
	$(Q)$(MAKE) -C $(KDIR) M=$(CURDIR) INSTALL_MOD_PATH='$(or $(INSTALL_MOD_PATH),$(DESTDIR))' \
		modules_install

deb: setup-deb ## build the Debian packages
	$(Q)tools/install/build-packages

deb-test: deb setup-vm kernel-6.1 kernel-6.12 ## try the packages, and a clone, as a new user would
	$(Q)selftests/packaging/new-user
