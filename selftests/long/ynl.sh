#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The kernel's own netlink client drives every operation, knowing only the YAML specification.
. "$(dirname "$0")/../lib/tap.sh"

PYTHON=/usr/bin/python3
SPEC=$KPU_SOURCE/Documentation/netlink/kprobe_uarch.yaml
linux=$("$KPU_SOURCE/tools/cache" source) || skip_all "needs a kernel source tree in KSRC"

check "the specification fits the kernel's schema" $PYTHON -B -c '
import sys, jsonschema, yaml
jsonschema.validate(*(yaml.safe_load(open(name)) for name in sys.argv[1:]))' \
	"$SPEC" "$linux/Documentation/netlink/genetlink-legacy.yaml"

library=$($PYTHON -c 'import os; print(os.path.dirname(os.__file__))')
yaml=$($PYTHON -c 'import yaml; print(yaml.__path__[0])')
run "$KPU_SOURCE/tools/guest" --program $PYTHON --file "$library:$library" --file "$yaml" \
	--file "$linux/tools/net/ynl/lib" --file "$SPEC" --file ynl_client.py -- \
	env PYTHONHOME=/usr python3 ynl_client.py kprobe_uarch.yaml
check_status "the client runs" 0
check_json "it used each operation of the specification" '.unused == []'
check_json "info" '.info | .abi == 1 and .["line-size"] >= 32 and (.features | index("probe"))'
check_json "frames gives the frame numbers of /proc" '[.frames[].frame[].pfn] == .pagemap'
check_json "translate ends at a leaf" '.translate.step[-1] | .level == "pte" and .leaf == 1'
check_json "flush names its method" '.flush["tlb-method"] | IN("page", "context", "everything")'
check_json "probe takes each sample, and moves on by the stride" \
	'.probe | (.ticks | length) == 3 and .offset == 192'
check_json "probe counts each event" '[.probe.counter[].counts] == [[0, 0, 0], [0, 0, 0]]'
check_json "a refusal is explained" '.refusal | test("user space")'
finish
