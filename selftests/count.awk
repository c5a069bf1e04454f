# SPDX-License-Identifier: GPL-2.0
#
# Counts the cases in the output of run_kselftest.sh, whose own exit status is always 0.
# Prints each failure with its diagnostics, each skip if -v skips=1, and last the totals; exits
# with 1 if anything failed or nothing ran. A test that crashes, times out, prints no result or
# fewer than it planned is one failure more.

function failure(what) {
	failed++
	failed_here++
	printf "FAIL %s%s\n%s", test == "" ? "" : test ": ", what, notes
	forget_notes()
}

function skip(what) {
	skipped++
	if (skips)
		printf "SKIP %s%s\n", test == "" ? "" : test ": ", what
}

function forget_notes() {
	notes = ""
	note_count = 0
}

function result(line) {
	name = line
	sub(/^(not )?ok [0-9]* */, "", name)
	if (line ~ /^not ok/)
		failure(name)
	else if (line ~ /# SKIP/)
		skip(name)
	else
		passed++
	forget_notes()
}

function end_test(problem) {
	if (test != "" && problem != "")
		failure(problem)
	test = ""
	forget_notes()
}

FNR == 1 { end_test("it never ended") }

/^# selftests: [^ ]*: / {
	end_test("it never ended")
	test = $3 $4
	sub(/:/, "/", test)
	cases = failed_here = 0
	planned = -1
	next
}

test != "" && /^# (not )?ok / {
	cases++
	result(substr($0, 3))
	next
}

test != "" && /^# 1\.\.0 # SKIP/ {
	cases = planned = 1
	skip(substr($0, 8))
	next
}

test != "" && /^# 1\.\.[0-9]+/ {
	planned = substr($2, 4) + 0
	next
}

test != "" && /^(not )?ok [0-9]+ selftests: / {
	if (/^not ok/ && (!failed_here || !/# exit=1$/))
		end_test("it ended with " substr($0, index($0, "#") + 2))
	else if (!cases)
		end_test("it printed no result")
	else
		end_test(cases == planned ? "" : "it stopped after " cases " cases")
	next
}

# Steps that are not kselftests, such as lint, report a line of their own.
/^(not )?ok [0-9]+ step: / {
	if (test != "")
		end_test("it never ended")
	result($0)
	next
}

!/^(# )?(TAP version|1\.\.|timeout set|overriding timeout)/ && note_count++ < 100 {
	notes = notes "    " $0 "\n"
}

END {
	end_test("it never ended")
	printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
	exit failed || !(passed + skipped)
}
