#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Searches every state of the protocols in shared memory. Then leaves out one step at a time,
# which has to break the assertion that the step is there for.
set -euo pipefail

models=$(realpath "${0%/*}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
count=0 status=0 checks=()

# Optimizing would take longer than the search.
search() {
	spin "${@:2}" -a "$models/$1.pml" && cc -O0 -w -DSAFETY -o pan pan.c &&
		./pan -n -w20 "${checks[@]}"
}

result() {
	if (($1)); then
		echo "ok $((++count)) $2"
	else
		sed 's/^/# /' log
		echo "not ok $((++count)) $2"
		status=1
	fi
}

holds() {
	local passed=0

	search "$1" >log 2>&1 && grep -q 'errors: 0$' log &&
		! grep -qE 'too small|not completed' log && passed=1
	result $passed "$1 holds"
	sed -n 's/^ *\(.*\) states, stored/# \1 states/p' log
}

breaks() {
	local passed=0

	search "$1" "-D$2" >log 2>&1 && grep -q "assertion violated.*$3" log && passed=1
	result $passed "$1 $2: $3"
}

holds stacks
breaks stacks WITHOUT_BARRIER has_two_owners
breaks stacks WITHOUT_LOOK_AT_STOP buffer_is_lost
breaks stacks WITHOUT_RELEASE_OF_BUSY wake_up_is_lost
breaks stacks WITHOUT_RELEASE_OF_BOUNDS wake_up_is_lost
breaks stacks WITHOUT_RELEASE_OF_TOP has_two_owners
breaks stacks WITHOUT_SPARING_THE_TOP has_two_owners
breaks stacks WITHOUT_DRAIN_AROUND withholds_more
holds ring
breaks ring WITHOUT_THREAD_BARRIER wake_up_is_lost
breaks ring WITHOUT_LOOK_AT_WAKE wake_up_is_lost
breaks ring WITHOUT_WAITER_BARRIER wake_up_is_lost
breaks ring WITHOUT_PARKING_BARRIER wake_up_is_lost
breaks ring WITHOUT_ACCOUNT_BARRIER wake_up_is_lost
breaks ring WITHOUT_RELEASE_OF_TAIL entry_is_wrong

# A killed or stopped side ends anywhere, so these assert their own end states.
checks=(-E)
holds lane
for step in HEAD_FIRST LENT_FIRST LOOK_PAST_TAIL; do
	breaks lane WITHOUT_$step is_disputed
done
for step in NUMBER_IN_VERDICT VERDICT_ON_COLLECT VERDICT_ON_TAKE RELEASE_OF_HEAD; do
	breaks lane WITHOUT_$step has_two_owners
done
breaks lane WITHOUT_RECEIVERS_BARRIER is_doubled
for step in RELEASE_OF_STAMP SENDERS_BARRIER VERDICT_ON_SEND; do
	breaks lane WITHOUT_$step is_lost
done
breaks lane WITHOUT_VERDICT_ON_RETURN is_leaked
holds lane_wake
for step in FENCE LAST_FENCE INTERRUPT WAITERS_BARRIER LOOK_AT_QUEUE WAKE_ON_SEAL; do
	breaks lane_wake WITHOUT_$step wake_up_is_lost
done
echo "1..$count"
exit $status
