// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "sys/caches.h"
#include "sys/cpu.h"
#include "util/file.h"
#include "util/parse.h"

#define CACHE_SYSFS CPU_SYSFS "/cpu%d/cache/index%d/"

struct cache_claim cache_claimed(int cpu, int level)
{
	struct cache_claim claim = {};
	long found;

	for (int i = 0; !file_read_number(&found, CACHE_SYSFS "level", cpu, i); i++) {
		char *type __autofree = file_read(CACHE_SYSFS "type", cpu, i);
		char *size __autofree = file_read(CACHE_SYSFS "size", cpu, i);

		if (found != level || !type || !strcmp(type, "Instruction"))
			continue;
		if (size)
			parse_size(size, &claim.bytes);
		file_read_number(&claim.ways, CACHE_SYSFS "ways_of_associativity", cpu, i);
		file_read_number(&claim.line_size, CACHE_SYSFS "coherency_line_size", cpu, i);
		break;
	}
	return claim;
}
