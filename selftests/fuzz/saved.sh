#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The saved results of the tests, cut to a few rows a table so that mutations reach every column.

set -e
for file in "$(dirname "$0")"/../cli/saved/*.json; do
	jq -c '.tables |= map_values(.[:3])' "$file" >"$1/$(basename "$file")"
done
