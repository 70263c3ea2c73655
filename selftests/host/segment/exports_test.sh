#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Other languages can call the inline functions of <poolmem/segment.h>.
set -uo pipefail

root=$(dirname "$(realpath "$0")")/../../..
. "$root/selftests/lib/tap.sh"

library=${BUILD:-$root/build}/libpoolmem.so

declared() {
	cc -E -I"$root/userlib/include" "$root/userlib/include/poolmem/segment.h" |
		grep -oP '\bpoolmem_\w*[a-z0-9](?=\()' | sort -u
}

exported() {
	nm -D --defined-only "$library" | awk '$2 == "T" { sub(/@.*/, ""); print $3 }' | sort
}

exports_match() {
	declared | grep -x poolmem_segment_get_f64be && diff <(declared) <(exported)
}

works_from_python() {
	python3 - "$library" <<-'END'
		import ctypes as c, errno, struct, sys
		lib = c.CDLL(sys.argv[1], use_errno=True)
		segment, memory = (c.c_uint64 * 16)(), c.create_string_buffer(9)
		assert lib.poolmem_segment_wrap(segment, memory, c.c_size_t(9), None) == 0
		assert lib.poolmem_segment_put_f64be(segment, c.c_size_t(1), c.c_double(2.5)) == 0
		assert memory.raw == struct.pack(">xd", 2.5)
		assert lib.poolmem_segment_put_f64be(segment, c.c_size_t(2), c.c_double(1)) == -1
		assert c.get_errno() == errno.ERANGE
		assert lib.poolmem_segment_free(segment) == 0
	END
}

check "the library exports exactly the functions of its headers" exports_match
check "an exported accessor works from Python" works_from_python
finish
