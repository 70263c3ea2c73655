#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make install and uninstall, and what they install: headers, library and man pages.
set -uo pipefail

root=$(dirname "$(realpath "$0")")/../..
. "$root/selftests/lib/tap.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/opt/pm

run_make() {
	env -u MAKEFLAGS make -C "$root" B="$BUILD" KDIR=/nonexistent DESTDIR="$work" \
		PREFIX=/opt/pm "$1"
}

# builds COMPILER ARGUMENT...
builds() {
	local flags

	read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$work PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig \
		pkg-config --cflags --libs poolmem)
	"$@" -Wall -Wextra -Werror -o "$work/program" - "${flags[@]}" <<-END || return
		#include <linux/poolmem.h>
		#include <poolmem.h>
		#include <poolmem/segment.h>
		int main(void) { static struct poolmem_segment s; return !poolmem_segment_is_freed(&s); }
	END
	LD_LIBRARY_PATH=$prefix/lib "$work/program"
}

exported() {
	nm -D --defined-only "$prefix/lib/libpoolmem.so" | awk '$2 != "A" { print $3 }' | sort
}

is_versioned() {
	readelf -d "$prefix/lib/libpoolmem.so" | grep -F 'soname: [libpoolmem.so.0]' &&
		! exported | grep -v '^poolmem_.*@@POOLMEM_'
}

pages_match_symbols() {
	diff <(exported | sed 's/@.*/.3/' | sort) \
		<(find -L "$prefix/share/man/man3" -type f -printf '%f\n' | sort)
}

pages_are_clean() {
	diff /dev/null <(find "$prefix/share/man" -type f -exec groff -man -t -ww -z {} + 2>&1 ||
		echo "groff failed")
}

leaves_nothing() {
	run_make uninstall && ! find "$prefix" ! -type d | grep .
}

check "make install needs no kernel headers" run_make install
check "poolmemctl runs" "$prefix/bin/poolmemctl" --version
check "the headers are strict C11" builds cc -std=c11 -pedantic -x c
check "the headers are C++" builds g++ -std=c++11 -x c++
check "the library has a soname and only versioned symbols" is_versioned
check "every exported function has a man page, and no other" pages_match_symbols
check "the man pages format without a warning" pages_are_clean
check "make uninstall leaves no file" leaves_nothing
finish
