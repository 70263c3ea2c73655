# SPDX-License-Identifier: GPL-2.0-only
# Renumbers one program's TAP from "count" on. A bad exit status or a broken plan adds a failure;
# a program that prints no TAP is one result.

function result(verdict, text)
{
	print verdict, ++count, program text
}

/^(not )?ok( |$)/ {
	verdict = /^ok/ ? "ok" : "not ok"
	failures += verdict != "ok"
	results++
	sub(/^(not )?ok *[0-9]* *(- )?/, "")
	result(verdict, ": " $0)
	next
}

/^1\.\.[0-9]+/ {
	planned = 1
	plan = substr($1, 4) + 0
	plan_note = $0
	sub(/^[^#]*#? *(SKIP)? */, "", plan_note)
	next
}

/^Bail out!/ { bailed = 1 }

# The harness says each of these again in the result line.
/^K?TAP version|^# +(RUN|OK) |^# (Starting [0-9]+ tests|PASSED:|Totals:)/ { next }

{ print (/^#/ ? "" : "# ") $0 }

END {
	KSFT_SKIP = 4
	if (status == 124)
		result("not ok", " # timed out")
	else if (bailed)
		result("not ok", " # bailed out")
	else if (status && status != KSFT_SKIP && !(failures && status == 1))
		result("not ok", " # exit status " status)
	else if (results != plan)
		result("not ok", " # " results + 0 " results, " (planned ? plan : "none") " planned")
	else if (!results && (planned || status == KSFT_SKIP))
		result("ok", " # SKIP " plan_note)
	else if (!results)
		result("ok", "")
}
