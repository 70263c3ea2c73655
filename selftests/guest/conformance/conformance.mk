# SPDX-License-Identifier: GPL-2.0-only
# Replaying recorded Netty traces through the module.

#: TRACES=	the folder that make conformance replays, if not the project's own
override TRACES := $(or $(value TRACES),selftests/guest/conformance/traces)
export TRACES

REPLAY := $(B)/conformance/replay
PROGRAMS += $(REPLAY)

$(REPLAY): $(wildcard selftests/guest/conformance/*.[ch]) uapi/linux/poolmem.h
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)

.PHONY: conformance
conformance: vm-ready ## replay every *.trace in TRACES through the module, and compare with Netty
	$(Q)selftests/guest/conformance/run-in-guest "$$TRACES"
