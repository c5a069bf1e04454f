// SPDX-License-Identifier: GPL-2.0
/* The timed regions in the tool's file are those in the running module's memory, byte for byte. */
#include <fcntl.h>
#include <gelf.h>

#include "kpu/probe.h"
#include "kselftest_harness.h"
#include "request.h"
#include "util/file.h"

#define REGION_MAX 256
#define ONE_BYTE(...) "x"
#define REGIONS ((sizeof(KPU_EACH_BODY(ONE_BYTE)) - 1) * (sizeof(KPU_EACH_SHAPE(ONE_BYTE, 0)) - 1))

struct region_code {
	char name[64];
	u64 begin;
	u64 end;
};

struct side_code {
	int fd;
	Elf *elf;
	struct region_code regions[REGIONS];
	size_t count;
};

static struct region_code *find_region(struct side_code *side, const char *name)
{
	for (size_t i = 0; i < side->count; i++)
		if (!strcmp(side->regions[i].name, name))
			return &side->regions[i];
	return NULL;
}

/* The symbols are kpu_begin_NAME.N and kpu_end_NAME.N. */
static void take_symbol(struct side_code *side, const char *symbol, u64 address)
{
	struct region_code *region;
	char edge[8], name[64];

	if (sscanf(symbol, "kpu_%7[a-z]_%63[A-Z0-9_].", edge, name) != 2)
		return;
	region = find_region(side, name);
	if (!region && side->count == REGIONS)
		return;
	if (!region)
		region = &side->regions[side->count++];
	strcpy(region->name, name);
	*(strcmp(edge, "begin") ? &region->end : &region->begin) = address;
}

static bool open_image(struct side_code *side, const char *path)
{
	elf_version(EV_CURRENT);
	side->fd = open(path, O_RDONLY);
	side->elf = side->fd < 0 ? NULL : elf_begin(side->fd, ELF_C_READ, NULL);
	return side->elf;
}

static void read_symbol_table(struct side_code *side)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(side->elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
			continue;
		for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
			take_symbol(side, elf_strptr(side->elf, header.sh_link, symbol.st_name),
				    symbol.st_value);
	}
}

static void read_kallsyms(struct side_code *side)
{
	char *text __autofree = file_read("/proc/kallsyms");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (strstr(line, "[kprobe_uarch]"))
			take_symbol(side, strchr(line, ' ') + strlen(" t "),
				    strtoull(line, NULL, 16));
}

static bool read_code(const struct side_code *side, const struct region_code *region, u8 *code)
{
	size_t length = region->end - region->begin;
	GElf_Phdr segment;

	for (int i = 0; length <= REGION_MAX && gelf_getphdr(side->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && region->begin - segment.p_vaddr < segment.p_filesz)
			return pread(side->fd, code, length,
				     segment.p_offset + region->begin - segment.p_vaddr) == length;
	return false;
}

static bool open_tool(struct side_code *side)
{
	char *directories __autofree = xstrdup(getenv("PATH") ?: "");

	for (char *rest = directories; rest;) {
		char *path __autofree = xasprintf("%s/kprobe-uarch", strsep(&rest, ":"));

		if (open_image(side, path))
			return true;
	}
	return false;
}

TEST(both_sides_time_the_same_bytes)
{
	static struct side_code user, kernel;
	struct module module;

	OPEN_MODULE_OR_SKIP(&module);
	module_close(&module);
	ASSERT_TRUE(open_tool(&user));
	read_symbol_table(&user);
	if (!getenv("KPU_GUEST") && (!user.count || access("/proc/kcore", R_OK)))
		SKIP(return, "needs /proc/kcore and a tool that is not stripped");
	ASSERT_TRUE(open_image(&kernel, "/proc/kcore"));
	read_kallsyms(&kernel);
	ASSERT_EQ(REGIONS, user.count);
	ASSERT_EQ(REGIONS, kernel.count);

	for (const struct region_code *ours = user.regions; ours < user.regions + REGIONS; ours++) {
		const struct region_code *theirs = find_region(&kernel, ours->name);
		u8 user_code[REGION_MAX] = {}, kernel_code[REGION_MAX] = {};

		ASSERT_NE(NULL, theirs);
		ASSERT_LT(ours->begin, ours->end);
		ASSERT_TRUE(read_code(&user, ours, user_code));
		ASSERT_TRUE(read_code(&kernel, theirs, kernel_code));
		EXPECT_EQ(ours->end - ours->begin, theirs->end - theirs->begin);
		EXPECT_EQ(0, (ours->begin | theirs->begin) % 64);
		EXPECT_EQ(0, memcmp(user_code, kernel_code, REGION_MAX))
		TH_LOG("%s differs", ours->name);
	}
}

TEST_HARNESS_MAIN
