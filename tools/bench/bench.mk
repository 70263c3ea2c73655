# SPDX-License-Identifier: GPL-2.0-only

#: SEED=1	chooses the sizes of the benchmarks; allocation also uses the next four
#: BENCH=	only these benchmarks: allocation handoff messaging cycle footprint scaling reports segments
#: BENCH_ARGS=	more options for tools/bench/run.py, such as --match or --rounds
SEED ?= 1
BENCH_DIR := $(B)/bench
MALLOCS := glibc jemalloc mimalloc tcmalloc
NETTY_JARS := /usr/share/java/netty-buffer.jar:/usr/share/java/netty-common.jar
ICEORYX2 := $(BENCH_DIR)/cargo/release/libtransport_iceoryx2.a

# Release 0.1.0, which hand-offs through the kernel must not fall behind.
BASELINE := $(shell awk '$$1 == "0.1.0" { print $$2 }' selftests/guest/compat/releases)
BASELINE_DIR := $(BENCH_DIR)/baseline-$(BASELINE)
BASELINE_LIB_DIR := $(abspath $(BASELINE_DIR))/build/hosted

ALLOCATION_PROGRAMS := $(addprefix $(BENCH_DIR)/allocation-,$(MALLOCS) boost poolmem)
HANDOFF_PROGRAMS := $(addprefix $(BENCH_DIR)/handoff-,poolmem baseline descriptor iceoryx2)
SINGLE_PROGRAMS := $(addprefix $(BENCH_DIR)/,footprint scaling report segment)

# Only what the chosen benchmarks run is built, so only handoff and messaging need Rust.
BENCHMARKS := allocation handoff messaging cycle footprint scaling reports segments
BENCH_NEEDS_allocation := $(ALLOCATION_PROGRAMS) $(BENCH_DIR)/Netty.class
BENCH_NEEDS_handoff := $(addprefix $(BENCH_DIR)/handoff-,poolmem baseline iceoryx2)
BENCH_NEEDS_messaging := $(addprefix $(BENCH_DIR)/handoff-,poolmem iceoryx2)
BENCH_NEEDS_cycle := $(addprefix $(BENCH_DIR)/handoff-,poolmem descriptor)
BENCH_NEEDS_footprint := $(BENCH_DIR)/footprint
BENCH_NEEDS_scaling := $(BENCH_DIR)/scaling $(B)/poolmemctl
BENCH_NEEDS_reports := $(BENCH_DIR)/report
BENCH_NEEDS_segments := $(BENCH_DIR)/segment

# LD_LIBRARY_PATH comes before this path, which is how the same programs run hosted.
WITH_POOLMEM = -L$(B) -lpoolmem -Wl,--enable-new-dtags,-rpath,$(BUILD)

$(BENCH_DIR)/allocation-jemalloc: BENCH_FLAGS = -ljemalloc
$(BENCH_DIR)/allocation-mimalloc: BENCH_FLAGS = -lmimalloc
$(BENCH_DIR)/allocation-tcmalloc: BENCH_FLAGS = -ltcmalloc_minimal
$(BENCH_DIR)/allocation-boost: BENCH_FLAGS = -DWITH_BOOST -lstdc++
$(BENCH_DIR)/allocation-poolmem: BENCH_FLAGS = -DWITH_POOLMEM $(WITH_POOLMEM)
$(BENCH_DIR)/handoff-poolmem $(SINGLE_PROGRAMS): BENCH_FLAGS = $(WITH_POOLMEM)

# The old kind of path comes before LD_LIBRARY_PATH, so this program keeps its own library.
$(BENCH_DIR)/handoff-baseline: BENCH_INCLUDES = -I$(BASELINE_DIR)/userlib/include
$(BENCH_DIR)/handoff-baseline: BENCH_FLAGS = \
	-L$(BASELINE_LIB_DIR) -lpoolmem -Wl,--disable-new-dtags,-rpath,$(BASELINE_LIB_DIR)

$(ALLOCATION_PROGRAMS): tools/bench/allocation.c tools/bench/patterns.c
$(BENCH_DIR)/allocation-boost: $(BENCH_DIR)/boost.o
$(HANDOFF_PROGRAMS): $(filter-out tools/bench/handoff/transport_%, \
	$(wildcard tools/bench/handoff/*.[ch]))
$(BENCH_DIR)/handoff-poolmem $(BENCH_DIR)/handoff-baseline: tools/bench/handoff/transport_poolmem.c
$(BENCH_DIR)/handoff-baseline: $(BASELINE_LIB_DIR)/libpoolmem.so
$(BENCH_DIR)/handoff-descriptor: tools/bench/handoff/transport_descriptor.c
$(BENCH_DIR)/handoff-iceoryx2: $(ICEORYX2)
$(SINGLE_PROGRAMS): $(BENCH_DIR)/%: tools/bench/%.c
$(addprefix $(BENCH_DIR)/,allocation-poolmem handoff-poolmem) $(SINGLE_PROGRAMS): \
	$(B)/libpoolmem.so

# Without -fno-builtin, the compiler would remove a malloc and its free.
$(ALLOCATION_PROGRAMS) $(HANDOFF_PROGRAMS) $(SINGLE_PROGRAMS): \
	tools/bench/measure.c $(wildcard tools/bench/*.h)
	$(call quiet,CC)$(CC) $(BENCH_INCLUDES) $(CPPFLAGS) $(CFLAGS) -fno-builtin-malloc \
		-fno-builtin-free -pthread -o $@ $(filter %.c %.o %.a,$^) $(BENCH_FLAGS) -lm

$(BENCH_DIR)/boost.o: tools/bench/boost.cpp
	$(call quiet,CXX)$(CXX) $(CFLAGS) -DNDEBUG -c -o $@ $<

$(BENCH_DIR)/Netty.class: tools/bench/Netty.java
	$(call quiet,JAVAC)javac -cp $(NETTY_JARS) -d $(@D) $<

$(ICEORYX2): $(addprefix tools/bench/handoff/iceoryx2/,Cargo.toml Cargo.lock transport.rs calls.rs)
	@command -v cargo >/dev/null || { \
		echo "The comparison with iceoryx2 needs Cargo, with Rust 1.89 or later." >&2; exit 1; }
	$(call quiet,CARGO)cargo build --quiet --release --locked --manifest-path $< \
		--target-dir $(BENCH_DIR)/cargo
	$(Q)touch $@

$(BASELINE_LIB_DIR)/libpoolmem.so:
	@git cat-file -e $(BASELINE) || { \
		echo "The comparison with release 0.1.0 needs a clone with its history." >&2; exit 1; }
	$(call quiet,GIT,$(BASELINE_DIR))git archive $(BASELINE) | tar -x -C $(BASELINE_DIR)
	$(Q)$(MAKE) -C $(BASELINE_DIR) B=build hosted

RUN_BENCH = tools/bench/run.py --seed $(SEED) --build $(BUILD) --jars $(NETTY_JARS) $(BENCH_ARGS)

.PHONY: bench bench-hosted bench-host bench-programs

bench-programs: hosted $(foreach name,$(or $(BENCH),$(BENCHMARKS)),$(BENCH_NEEDS_$(name)))
	@:

bench-hosted: setup-bench ## only the hosted part of "make bench"
	$(Q)$(MAKE) bench-programs >&2
	$(Q)$(RUN_BENCH) --chart $(BENCH_DIR)/allocation.svg hosted $(BENCH)

# In turn, so that nothing is being built while the hosted part measures.
bench: vm-ready ## compare with other allocators and transports: hosted, then the module in a guest
	$(Q)$(MAKE) bench-hosted
	$(Q)MEM=$(or $(MEM),4G) $(VM) '$(RUN_BENCH) module $(BENCH)'

bench-host: setup-bench ## the same comparison on this machine, which has the module loaded
	@test -c /dev/poolmem || { echo "No /dev/poolmem: load the module first." >&2; exit 1; }
	$(Q)$(MAKE) bench-programs >&2
	$(Q)$(RUN_BENCH) module $(BENCH)
