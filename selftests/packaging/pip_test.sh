#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The Python package as pip installs it from git, and what it does without the module or NumPy.
set -uo pipefail

root=$(realpath "$(dirname "$0")/../..")
. "$root/selftests/lib/tap.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
python=${PYTHON:-/usr/bin/python3}

# runs FOLDER CODE: with nothing but that folder and the standard library
runs() {
	PYTHONPATH=$1 "$python" -S -c "$2"
}

installs_from_git() {
	CFLAGS=-O0 "$python" -m pip install --no-index --no-build-isolation --no-cache-dir \
		--target from-git "git+file://$root#subdirectory=userlib/python" &&
		runs from-git 'import poolmem; poolmem.available()'
}

is_typed_and_stable() {
	ls "$BUILD"/python/wheel/poolmem-*-cp311-abi3-*.whl \
		"$BUILD"/python/installed/poolmem/{py.typed,_native.pyi} &&
		diff <(echo PyInit__native) \
			<(nm -Dj --defined-only "$BUILD/python/installed/poolmem/_native.abi3.so")
}

names_the_cure() {
	local output

	output=$(runs "$BUILD/python/installed" \
		'import poolmem; print(poolmem.available()); poolmem.get_context()' 2>&1)
	echo "$output"
	grep -qx False <<<"$output" && grep -q 'not loaded: .*modprobe poolmem' <<<"$output"
}

if [[ -e $root/.git ]]; then
	check "pip installs from a git URL, and NumPy is not needed" installs_from_git
else
	skip "pip installs from a git URL" "this is no git checkout"
fi
check "the wheel is typed, for the stable ABI, and hides the library" is_typed_and_stable
if [[ -e /dev/poolmem ]]; then
	skip "without the module, the error names the cure" "the module is loaded"
else
	check "without the module, the error names the cure" names_the_cure
fi
finish
