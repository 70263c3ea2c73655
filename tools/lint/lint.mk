# SPDX-License-Identifier: GPL-2.0-only
# Style is checked everywhere; the analysers read the product's source, not its tests.

#: FILES=	lint only these files or folders
FILES ?= .
LINTERS := lint-checkpatch lint-shellcheck lint-module lint-user

lint_files = $(shell tools/lint/list-files $(1) $(FILES))
LINT_USER_SOURCES = $(filter userlib/%.c tools/%.c,$(call lint_files,c))
LINT_USER_FLAGS = $(CPPFLAGS) $(CFLAGS) $(LINT_CPPFLAGS)

.PHONY: lint $(LINTERS)

lint: setup-vm setup-lint ## run checkpatch, shellcheck, sparse, W=1 and clang-tidy
	$(Q)$(MAKE) --keep-going $(LINTERS)

lint-checkpatch: | $(CACHE)/tools/linux-tools
	$(call quiet,LINT,checkpatch) printf '%s\n' $(call lint_files,c) | \
		xargs -r -n 8 -P $$(nproc) $|/checkpatch.pl --file

lint-shellcheck:
	$(call quiet,LINT,shellcheck) printf '%s\n' $(call lint_files,shell) | \
		xargs -r shellcheck --external-sources --source-path=SCRIPTDIR

lint-module: kernel-6.1 kernel-6.12
	$(call quiet,LINT,the module) tools/lint/check-module $(MODULE_SOURCE) $(B)/lint

lint-user:
	$(call quiet,LINT,user space) printf '%s\n' $(LINT_USER_SOURCES) | \
		xargs -r -n 1 -P $$(nproc) $(CC) $(LINT_USER_FLAGS) -Werror -S -o /dev/null
	$(Q)printf '%s\n' $(LINT_USER_SOURCES) | \
		xargs -r -I{} -P $$(nproc) clang-tidy --quiet {} -- $(LINT_USER_FLAGS) \
		-fno-caret-diagnostics
