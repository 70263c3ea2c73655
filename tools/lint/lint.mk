# SPDX-License-Identifier: GPL-2.0-only
# Style is checked everywhere; the analysers read the product's source, not its tests.

#: FILES=	lint only these files or folders
FILES ?= .
LINTERS := lint-checkpatch lint-shellcheck lint-ruff lint-mypy lint-module lint-user lint-layers
RUFF := $(CACHE)/tools/ruff-0.17.8

lint_files = $(shell tools/lint/list-files $(1) $(FILES))
LINT_USER_SOURCES = $(filter userlib/%.c tools/%.c,$(call lint_files,c))
LINT_USER_FLAGS = $(CPPFLAGS) $(CFLAGS) $(LINT_CPPFLAGS)
LINT_KERNELS := 6.1 6.12
LINT_BUILDS := $(LINT_KERNELS:%=lint-build-%)

lint_build = tools/vm/build-module $(MODULE_SOURCE) $(CACHE)/kernel-$(1)/build $(B)/lint/$(1) \
	W=1 KCFLAGS=-Werror

.PHONY: lint $(LINTERS) $(LINT_BUILDS) lint-sparse lint-clang-tidy
.PHONY: lint-module-layers lint-library-layers

lint: setup-vm setup-lint ## check style, warnings, types and layers
	$(Q)$(MAKE) --keep-going $(LINTERS)

lint-checkpatch: | $(CACHE)/tools/linux-tools
	$(call quiet,LINT,checkpatch) printf '%s\n' $(call lint_files,c) | \
		xargs -r -n 8 -P $$(nproc) $|/checkpatch.pl --file

lint-shellcheck:
	$(call quiet,LINT,shellcheck) printf '%s\n' $(call lint_files,shell) | \
		xargs -r shellcheck --external-sources --source-path=SCRIPTDIR

$(RUFF): | setup-lint

lint-ruff: | $(RUFF)
	$(call quiet,LINT,ruff) printf '%s\n' $(call lint_files,python) | \
		xargs -r $(RUFF) check --quiet --no-cache

# The package as a whole, and the rest one at a time, since mypy refuses two scripts of one name.
MYPY_FILES = $(filter userlib/% tools/%,$(call lint_files,python))
MYPY_PACKAGE = userlib/python/poolmem

lint-mypy: | setup-lint
	$(call quiet,LINT,mypy) printf '%s\n' $(filter-out $(MYPY_PACKAGE)/%,$(MYPY_FILES)) \
		$(if $(filter $(MYPY_PACKAGE)/%,$(MYPY_FILES)),$(MYPY_PACKAGE)) | \
		MYPYPATH=userlib/python MYPY_CACHE_DIR=$(B)/lint/mypy \
		xargs -r -n 1 mypy --strict --no-error-summary

$(LINT_BUILDS): lint-build-%: kernel-%
	$(call quiet,LINT,W=1 on $*) $(call lint_build,$*)

lint-module: $(LINT_BUILDS) lint-sparse lint-clang-tidy

# The headers of 6.1 are old enough for Debian's versions of these two.
lint-sparse lint-clang-tidy: lint-%: lint-build-6.1
	$(call quiet,LINT,$*) $(call lint_build,6.1) C=2 CHECK='$(CURDIR)/tools/lint/kbuild-checker $*'

lint-layers: lint-module-layers lint-library-layers

lint-module-layers: $(LINT_BUILDS)
	$(call quiet,LINT,layers of the module) tools/lint/check-layers $(MODULE_SOURCE)/module \
		$(LINT_KERNELS:%=$(B)/lint/%/module)

lint-library-layers: $(B)/libpoolmem.a
	$(call quiet,LINT,layers of the library) tools/lint/check-layers userlib/src $(B)/userlib/src

lint-user:
	$(call quiet,LINT,user space) printf '%s\n' $(LINT_USER_SOURCES) | \
		xargs -r -n 1 -P $$(nproc) $(CC) $(LINT_USER_FLAGS) -Werror -S -o /dev/null
	$(Q)printf '%s\n' $(LINT_USER_SOURCES) | \
		xargs -r -I{} -P $$(nproc) clang-tidy --quiet {} -- $(LINT_USER_FLAGS) \
		-fno-caret-diagnostics
