# SPDX-License-Identifier: GPL-2.0-only
# The hosted build under sanitizers.

#: FUZZ_SECONDS=600	how long "make fuzz-core" runs
FUZZ_SECONDS ?= 600
SANITIZED_SOURCES := $(CORE_SOURCES) $(LIB_SOURCES) selftests/lib/common.c
ASAN_OBJECTS := $(patsubst %.c,$(B)/asan/%.o,$(SANITIZED_SOURCES) \
	selftests/host/model.c selftests/host/script.c)
TSAN_OBJECTS := $(patsubst %.c,$(B)/tsan/%.o,$(SANITIZED_SOURCES))

ASAN_TESTS := $(B)/asan/core_test
HOST_TESTS += $(ASAN_TESTS) $(B)/tsan/threads_test selftests/host/libfuzzer_test.sh

$(B)/asan/%: SANITIZE = -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
$(B)/asan/core_fuzzer: WITH_MAIN = -fsanitize=fuzzer
$(B)/tsan/%: SANITIZE = -fsanitize=thread

compile_sanitized = $(call quiet,CC)clang $(CPPFLAGS) -Iselftests $(CFLAGS) -O1 $(CORE_CFLAGS) \
	-DSHIM_CHECKS -Wno-c2x-extensions $(SANITIZE) -MD -MP -c -o $@ $<
link_sanitized = $(call quiet,LD)clang $(HOSTED_LDFLAGS) $(SANITIZE) $(WITH_MAIN) -o $@ $^

$(B)/asan/%.o: %.c
	$(compile_sanitized)

$(B)/tsan/%.o: %.c
	$(compile_sanitized)

$(ASAN_TESTS) $(B)/asan/core_fuzzer: $(B)/asan/%: $(B)/asan/selftests/host/%.o $(ASAN_OBJECTS)
	$(link_sanitized)

$(B)/tsan/threads_test: $(B)/tsan/selftests/host/threads_test.o $(TSAN_OBJECTS)
	$(link_sanitized)

selftests/host/libfuzzer_test.sh: | $(B)/asan/core_fuzzer

.PHONY: fuzz-core
fuzz-core: setup-test $(B)/asan/core_fuzzer ## run the hosted build under libFuzzer for FUZZ_SECONDS
	$(Q)mkdir -p $(B)/asan/corpus
	$(Q)$(B)/asan/core_fuzzer -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(B)/asan/ \
		$(B)/asan/corpus

-include $(wildcard $(foreach d,asan tsan,$(B)/$d/*/*/*.d $(B)/$d/*/*/*/*.d))
