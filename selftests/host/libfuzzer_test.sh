#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A short seeded libFuzzer pass over the hosted build. "make fuzz-core" runs a long one.
exec "$BUILD/asan/core_fuzzer" -seed="${SEED:-1}" -runs=1500 -max_len=1024 -len_control=0 \
	-verbosity=0 -artifact_prefix="$BUILD/asan/"
