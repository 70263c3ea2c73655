# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Running two exchange programs against each other.

EXCHANGE=${BUILD:-build}/selftests/guest/portability/exchange

# exchange BITS BITS
exchange() {
	local key left status=0

	key=$(mktemp)
	timeout 200 "$EXCHANGE-$1" "$key" left 28 &
	left=$!
	timeout 200 "$EXCHANGE-$2" "$key" right 28 || status=$?
	wait $left || status=$?
	rm "$key"
	return $status
}
