# SPDX-License-Identifier: GPL-2.0-only

#: SEED=1	chooses the sizes of the benchmarks
#: BENCH=	only these benchmarks: allocation handoff cycle footprint scaling reports segments
SEED ?= 1
BENCH_DIR := $(B)/bench
MALLOCS := glibc jemalloc mimalloc tcmalloc
ICEORYX_CPPFLAGS = $(addprefix -isystem ,$(wildcard /usr/include/iceoryx/v*))
NETTY_JARS := /usr/share/java/netty-buffer.jar:/usr/share/java/netty-common.jar
LINT_CPPFLAGS += $(ICEORYX_CPPFLAGS)

BENCH_PROGRAMS := $(addprefix $(BENCH_DIR)/,$(addprefix allocation-,$(MALLOCS) boost poolmem) \
	$(addprefix handoff-,poolmem descriptor iceoryx) footprint scaling report segment)

# LD_LIBRARY_PATH comes before this path, which is how the same programs run hosted.
WITH_POOLMEM = -L$(B) -lpoolmem -Wl,--enable-new-dtags,-rpath,$(BUILD)

$(BENCH_DIR)/allocation-jemalloc: BENCH_FLAGS = -ljemalloc
$(BENCH_DIR)/allocation-mimalloc: BENCH_FLAGS = -lmimalloc
$(BENCH_DIR)/allocation-tcmalloc: BENCH_FLAGS = -ltcmalloc_minimal
$(BENCH_DIR)/allocation-boost: BENCH_FLAGS = -DWITH_BOOST -lstdc++
$(BENCH_DIR)/allocation-poolmem: BENCH_FLAGS = -DWITH_POOLMEM $(WITH_POOLMEM)
$(BENCH_DIR)/handoff-iceoryx: BENCH_FLAGS = $(ICEORYX_CPPFLAGS) -liceoryx_binding_c
$(addprefix $(BENCH_DIR)/,handoff-poolmem footprint scaling report segment): \
	BENCH_FLAGS = $(WITH_POOLMEM)

$(filter $(BENCH_DIR)/allocation-%,$(BENCH_PROGRAMS)): tools/bench/allocation.c
$(BENCH_DIR)/allocation-boost: $(BENCH_DIR)/boost.o
$(filter $(BENCH_DIR)/handoff-%,$(BENCH_PROGRAMS)): $(BENCH_DIR)/handoff-%: \
	tools/bench/handoff.c tools/bench/transport_%.c
$(addprefix $(BENCH_DIR)/,footprint scaling report segment): $(BENCH_DIR)/%: tools/bench/%.c

# Without -fno-builtin, the compiler would remove a malloc and its free.
$(BENCH_PROGRAMS): tools/bench/measure.c $(wildcard tools/bench/*.h) $(B)/libpoolmem.so
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(CFLAGS) -fno-builtin-malloc -fno-builtin-free -pthread \
		-o $@ $(filter %.c %.o,$^) $(BENCH_FLAGS) -lm

$(BENCH_DIR)/boost.o: tools/bench/boost.cpp
	$(call quiet,CXX)$(CXX) $(CFLAGS) -DNDEBUG -c -o $@ $<

$(BENCH_DIR)/Netty.class: tools/bench/Netty.java
	$(call quiet,JAVAC)javac -cp $(NETTY_JARS) -d $(@D) $<

RUN_BENCH = tools/bench/run.py --seed $(SEED) --build $(BUILD) --jars $(NETTY_JARS)

.PHONY: bench bench-host bench-programs

bench-programs: $(BENCH_PROGRAMS) $(BENCH_DIR)/Netty.class hosted $(B)/poolmemctl
	@:

bench: setup-bench vm-ready ## compare with other allocators: hosted, then the module in a guest
	$(Q)$(MAKE) bench-programs >&2
	$(Q)$(RUN_BENCH) --chart $(BENCH_DIR)/allocation.svg hosted $(BENCH)
	$(Q)MEM=$(or $(MEM),4G) $(VM) '$(RUN_BENCH) module $(BENCH)'

bench-host: setup-bench ## the same comparison on this machine, which has the module loaded
	@test -c /dev/poolmem || { echo "No /dev/poolmem: load the module first." >&2; exit 1; }
	$(Q)$(MAKE) bench-programs >&2
	$(Q)$(RUN_BENCH) module $(BENCH)
