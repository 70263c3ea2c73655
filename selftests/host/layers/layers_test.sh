#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# tools/lint/check-layers accepts a layered program, and names each fault that is planted in it.
set -uo pipefail

root=$(dirname "$(realpath "$0")")/../../..
. "$root/selftests/lib/tap.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# compile FILE TEXT: the file defines a function and a variable that are named after it.
compile() {
	local name=${1##*/}

	mkdir -p "$(dirname "src/$1")" "$(dirname "obj/$1")"
	echo "int ${name}_data; void $name(void) { $2 }" >"src/$1.c"
	cc -c -o "obj/$1.o" "src/$1.c"
}

# calls FILE FUNCTION...
calls() {
	local function text=

	for function in "${@:2}"; do
		text+="void $function(void); $function();"
	done
	compile "$1" "$text"
}

# The program has the largest cycle that is allowed: a, b and c.
make_program() {
	calls low/a b && calls low/b c && calls low/c a && calls low/d a &&
		calls high/e d && calls top e a &&
		printf '# lowest first\nlow/\n\nhigh # a folder\ntop.c\n' >src/layers
}

# judges STATUS TEXT PLANT...: the verdict on a copy of the program that the command PLANT changed.
judges() (
	cp -r "$work/program" "$work/$BASHPID" && cd "$work/$BASHPID" && "${@:3}" || exit
	output=$("$root/tools/lint/check-layers" src obj 2>&1)
	status=$?
	echo "status $status: $output"
	((status == $1)) && [[ $output == *"$2"* ]]
)

join_two_cycles() {
	calls low/a b d
}

ring_of_four() {
	calls low/c d
}

mkdir "$work/program"
(cd "$work/program" && make_program) || exit

check "downward calls and a cycle of three files pass" judges 0 "" true
check "an upward call fails" \
	judges 1 "upward call: src/low/d.c uses e of src/high/e.c" calls low/d e
check "an upward call to a layer of one file fails" \
	judges 1 "upward call: src/high/e.c uses top of src/top.c" calls high/e top
check "an upward function pointer fails" judges 1 "src/low/d.c uses e of src/high/e.c" \
	compile low/d 'void e(void); static void (*volatile hook)(void) = e; hook();'
check "an upward variable fails" judges 1 "src/low/d.c uses e_data of src/high/e.c" \
	compile low/d 'extern int e_data; e_data++;'
check "an upward weak reference fails" judges 1 "src/low/d.c uses e of src/high/e.c" \
	compile low/d 'void e(void) __attribute__((weak)); e();'
check "a file's own line wins over its folder's" \
	judges 1 "upward call: src/low/d.c uses a of src/low/a.c" sed -i '1a low/d.c' src/layers
check "a cycle of four files fails" judges 1 "cycle of 4 files" ring_of_four
check "the cycle's calls are named" judges 1 "src/low/c.c uses d of src/low/d.c" ring_of_four
check "two cycles that share a file count as one" judges 1 "cycle of 4 files" join_two_cycles
check "a source in no layer fails" judges 1 "src/stray.c is in no layer" calls stray
check "a layer that does not exist fails" judges 1 "src/high, which does not" rm -r src/high
check "a layer that is named twice fails" judges 1 "more than once" sed -i '1a high' src/layers
check "a source without an object fails" judges 1 "obj/top.o" rm obj/top.o
check "a missing list fails" judges 1 "src/layers" rm src/layers
finish
