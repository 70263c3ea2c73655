#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A 32-bit program shares a pool with a 64-bit one.
set -u

here=$(dirname "$0")
. "$here/../lib/tap.sh"
. "$here/portability/exchange.sh"

check "a 32-bit and a 64-bit program trade buffers" exchange 32 64
check "two 32-bit programs trade buffers" exchange 32 32
finish
