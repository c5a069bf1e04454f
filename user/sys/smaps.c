// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "sys/proc.h"
#include "sys/smaps.h"

#define SIZE_FIELD(key, member)                                        \
	{                                                              \
		key, sizeof(key) - 1, offsetof(struct mapping, member) \
	}

/* A key that is listed twice counts toward both members. */
static const struct {
	const char *key;
	size_t length;
	size_t member;
} size_fields[] = {
	SIZE_FIELD("KernelPageSize", page_size),     SIZE_FIELD("Rss", rss_bytes),
	SIZE_FIELD("AnonHugePages", pmd_bytes),	     SIZE_FIELD("ShmemPmdMapped", pmd_bytes),
	SIZE_FIELD("FilePmdMapped", pmd_bytes),	     SIZE_FIELD("Private_Hugetlb", hugetlb_bytes),
	SIZE_FIELD("Shared_Hugetlb", hugetlb_bytes), SIZE_FIELD("Shared_Hugetlb", shared_bytes),
	SIZE_FIELD("Shared_Clean", shared_bytes),    SIZE_FIELD("Shared_Dirty", shared_bytes),
	SIZE_FIELD("Swap", swapped_bytes),
};

static const struct {
	const char *word;
	enum mapping_flag flag;
} vm_flags[] = {
	{ " ht", MAPPING_HUGETLB },	  { " hg", MAPPING_ADVISED_HUGE },
	{ " nh", MAPPING_ADVISED_SMALL }, { " pf", MAPPING_DEVICE },
	{ " lo", MAPPING_LOCKED },
};

int smaps_open(struct smaps *smaps, int pid, const char *file)
{
	int fd = proc_open(pid, file);

	*smaps = (struct smaps){};
	if (fd < 0)
		return fd;
	smaps->stream = xcheck(fdopen(fd, "r"));
	return 0;
}

void smaps_close(struct smaps *smaps)
{
	if (smaps->stream)
		fclose(smaps->stream);
	free(smaps->line);
	free(smaps->name);
	*smaps = (struct smaps){};
}

static int read_line(struct smaps *smaps)
{
	ssize_t length = getline(&smaps->line, &smaps->room, smaps->stream);

	if (length <= 0)
		return ferror(smaps->stream) ? -errno ?: -EIO : 0;
	if (smaps->line[length - 1] == '\n')
		smaps->line[length - 1] = '\0';
	return 1;
}

static int parse_heading(struct smaps *smaps, struct mapping *mapping)
{
	int name = 0;

	*mapping = (struct mapping){};
	if (sscanf(smaps->line, "%lx-%lx %4s %lx %x:%x %lu %n", &mapping->start, &mapping->end,
		   mapping->permissions, &mapping->offset, &mapping->device[0], &mapping->device[1],
		   &mapping->inode, &name) != 7 ||
	    mapping->start >= mapping->end)
		return -EBADMSG;
	free(smaps->name);
	smaps->name = xstrdup(smaps->line + name);
	mapping->name = smaps->name;
	return 0;
}

static void parse_field(const char *line, struct mapping *mapping)
{
	size_t length = strcspn(line, ":");
	const char *value = line + length + !!line[length];

	for (size_t i = 0; i < ARRAY_SIZE(size_fields); i++)
		if (size_fields[i].length == length && !memcmp(size_fields[i].key, line, length))
			*(u64 *)((char *)mapping + size_fields[i].member) +=
				strtoull(value, NULL, 10) * KiB;
	if (!strncmp(line, "THPeligible:", length + 1) && strchr(value, '1'))
		mapping->flags |= MAPPING_THP_ELIGIBLE;
	if (strncmp(line, "VmFlags:", length + 1))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(vm_flags); i++)
		if (strstr(value, vm_flags[i].word))
			mapping->flags |= vm_flags[i].flag;
}

int smaps_next(struct smaps *smaps, struct mapping *mapping)
{
	int got = smaps->ahead ? 1 : read_line(smaps), err;

	if (got <= 0)
		return got;
	err = parse_heading(smaps, mapping);
	if (err)
		return err;
	/* Keys start with a capital, and addresses are in lower case. */
	while ((got = read_line(smaps)) > 0 && isupper((u8)smaps->line[0]))
		parse_field(smaps->line, mapping);
	smaps->ahead = got > 0;
	return got < 0 ? got : 1;
}

int smaps_seek(struct smaps *smaps, u64 address, struct mapping *mapping)
{
	int got;

	while ((got = smaps_next(smaps, mapping)) > 0)
		if (address < mapping->end)
			return address >= mapping->start;
	return got;
}
