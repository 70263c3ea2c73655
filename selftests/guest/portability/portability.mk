# SPDX-License-Identifier: GPL-2.0-only
# Other word sizes, architectures and kernel settings, and checks too slow for make test.

EXCHANGES := $(addprefix $(B)/selftests/guest/portability/exchange-,32 64)
EXCHANGE_CC_32 = i686-linux-gnu-gcc
EXCHANGE_CC_64 = $(CC)

$(EXCHANGES): $(B)/selftests/guest/portability/exchange-%: selftests/guest/portability/exchange.c \
	      selftests/lib/common.c $(LIB_SOURCES) $(B)/libpoolmem.a
	$(call quiet,CC)$(EXCHANGE_CC_$*) $(CPPFLAGS) -Iselftests $(CFLAGS) -static -pthread \
		-o $@ $(filter %.c,$^)

selftests/guest/32bit_test.sh: | $(EXCHANGES)

.PHONY: portability
portability: setup-vm setup-test ## test arm64 builds, 1 and 8 CPUs, swap, reloading and more
	$(Q)selftests/host/cross/fetch-arm64-headers
	$(Q)$(MAKE) $(VM_KERNELS:%=module-%) test-programs TESTS='32bit exhaustion fuzz'
	$(Q)MODULE_SOURCE=$(MODULE_SOURCE) selftests/guest/portability/run
