# SPDX-License-Identifier: GPL-2.0-only
# The fuzzer that runs in the guest: a short pass among the tests, and a long one.

#: SOAK=30m	how long make soak runs
#: SEED=		the seed of make soak; by default, the time
SOAK ?= 30m
SOAK_SEED = $(if $(filter file undefined,$(origin SEED)),$(shell date +%s),$(SEED))

FUZZ := $(B)/selftests/guest/fuzz/fuzz
GUEST_TESTS += $(FUZZ)

# Static, since a smaller process is quicker to fork and to kill.
$(FUZZ): $(wildcard selftests/guest/fuzz/*.[ch] selftests/lib/*.h) \
	 $(addprefix selftests/lib/,common.c inject.c knobs.c) $(B)/libpoolmem.a
	$(call quiet,CC)$(CC) $(CPPFLAGS) -Iselftests $(CFLAGS) $(LDFLAGS) -static -pthread -o $@ \
		$(filter %.c %.a,$^)

# The fuzzer notices hangs itself, so the guest's time limit is only a last resort.
.PHONY: soak
soak: ## fuzz the module on the debug kernel for SOAK, then look for leaks
	$(Q)$(MAKE) vm KERNEL=debug TESTS=fuzz TIMEOUT=$(or $(TIMEOUT),48h) \
		RUN='SEED=$(SOAK_SEED) $(FUZZ) "$(SOAK)"'
