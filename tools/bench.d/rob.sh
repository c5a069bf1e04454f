#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The speed of `rob` and `rob sweep`, and how often `rob` is right. ROBSIZE=PATH also times that
# binary of Travis Downs's robsize.

. "$(dirname "$0")/../lib/bench.sh"

RUNS=50

# sizes: a line of JSON for each of $RUNS runs.
sizes() {
	local run

	for ((run = 0; run < RUNS; run++)); do
		kprobe-uarch rob --json 2>/dev/null | jq -c .tables.structures ||
			die "rob failed"
	done
}

# percent_ok FILE: of the runs, those in which every structure is ok.
percent_ok() {
	jq -s '100 * (map(select(all(.status == "ok"))) | length) / length' "$1"
}

ours=$(seconds 9 kprobe-uarch rob)
target "rob, all five structures" "$ours" s '<' 0.5
target "rob, peak memory" "$(peak_mib kprobe-uarch rob)" MiB '<' 32
if [[ ${ROBSIZE-} ]]; then
	theirs=$(seconds 1 "$ROBSIZE" --superfast)
	figure "robsize --superfast, one structure" "$theirs" s "$(ratio "$theirs" "$ours") x ours"
fi

sizes >"$scratch/idle"
spinners=()
for ((i = 1; i < $(nproc); i++)); do
	while :; do :; done &
	spinners+=($!)
done
at_exit 'kill "${spinners[@]}" 2>/dev/null'
sizes >"$scratch/busy"
((${#spinners[@]} == 0)) || kill "${spinners[@]}"
spinners=()

# Right is what is known for a Zen 3, and otherwise what most runs said.
jq -s '[add | map(select(.status == "ok")) | group_by([.core_type, .name])[] |
	((if .[0].core == "Zen 3" then { "rob": 256, "load-queue": 116, "store-queue": 64 }[.[0].name]
	  else null end) // (map(.entries) | group_by(.) | max_by(length)[0])) as $right |
	{ name: .[0].name, $right, wrong: map(select(.entries != $right)) | length }]' \
	"$scratch/idle" "$scratch/busy" >"$scratch/verdict"
while read -r name entries; do
	figure "rob: $name" "$entries" entries
done < <(jq -r '.[] | "\(.name) \(.right)"' "$scratch/verdict")
target "rob, wrong sizes with status ok in $((2 * RUNS)) runs" \
	"$(jq 'map(.wrong) | add // 0' "$scratch/verdict")" sizes '==' 0
target "rob, runs that are ok with the other CPUs idle" "$(percent_ok "$scratch/idle")" % '>=' 95
figure "rob, runs that are ok with the other CPUs busy" "$(percent_ok "$scratch/busy")" %

target "rob sweep" "$(seconds 3 kprobe-uarch rob sweep)" s '<' 10
finish
