// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "measure/memory/tlb.h"
#include "view/levels.h"

static u64 timeout_ns = TLB_USUAL_TIMEOUT_NS;

static const struct cli_option options[] = {
	OPT_DURATION('t', "timeout", &timeout_ns, 0, 3600 * NSEC_PER_SEC,
		     "wait so long for a busy sibling thread (1.25s)"),
	{}
};

static int run(struct invocation *invocation, struct result *result)
{
	return tlb_measure(result, invocation->cpu, timeout_ns);
}

const struct command cmd_tlb = {
	.name = "tlb",
	.summary = "how many pages each level of the TLB holds, and what huge pages would gain",
	.description =
		"Chases pointers through one line in each of ever more pages, less the time of as many lines\n"
		"side by side, so that a cache does not pass for a TLB. It does so for each page size that it\n"
		"can get, and needs no module, privilege or PMU.",
	.examples = "kprobe-uarch tlb\n"
		    "kprobe-uarch tlb -C 2 --plot tlb.svg\n"
		    "kprobe-uarch tlb --timeout 30s --json",
	.takes = TAKES_CPU | TAKES_PLOT,
	.options = options,
	.run = run,
	.view = &tlb_view,
};
