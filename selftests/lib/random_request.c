// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "random_request.h"
#include "util/random.h"

/* Many bytes away from this program's own memory, which a mutated store must not reach. */
#define BASE 0x2a5a40000000ULL
#define SPACING (64 * MiB)
#define ZONE_BYTES (256 * KiB)
#define THP_BYTES (4 * MiB)
#define GUARD_BYTE 0x5a

enum zone {
	CHAIN,
	SHARED,
	THP,
	GARBAGE,
	READ_ONLY,
	NO_ACCESS,
	ABSENT,
	HOLE,
	ZONES
};

static long cpu_count;

static void *zone_start(enum zone zone)
{
	return (void *)(BASE + zone * SPACING);
}

static size_t zone_bytes(enum zone zone)
{
	return zone == THP ? THP_BYTES : ZONE_BYTES;
}

/* Each word points to the next, or for GARBAGE anywhere, the kernel included. */
static void fill_zone(enum zone zone)
{
	size_t words = zone_bytes(zone) / sizeof(u64);
	u64 *word = zone_start(zone), seed = 1;

	for (size_t i = 0; i < words; i++)
		word[i] = zone == GARBAGE ? random_next(&seed) : (u64)&word[(i + 1) % words];
}

int targets_map(void)
{
	cpu_count = sysconf(_SC_NPROCESSORS_CONF);
	for (enum zone zone = 0; zone < HOLE; zone++) {
		int sharing = zone == SHARED ? MAP_SHARED : MAP_PRIVATE;
		void *start = zone_start(zone);

		if (mmap(start, zone_bytes(zone), PROT_READ | PROT_WRITE,
			 sharing | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != start)
			return -errno;
		if (zone == THP)
			madvise(start, THP_BYTES, MADV_HUGEPAGE);
		if (zone < READ_ONLY)
			fill_zone(zone);
		else if (zone != ABSENT)
			memset(start, GUARD_BYTE, ZONE_BYTES);
	}
	if (mprotect(zone_start(READ_ONLY), ZONE_BYTES, PROT_READ) ||
	    mprotect(zone_start(NO_ACCESS), ZONE_BYTES, PROT_NONE))
		return -errno;
	return 0;
}

static bool is_untouched(const u8 *bytes)
{
	return bytes[0] == GUARD_BYTE && !memcmp(bytes, bytes + 1, ZONE_BYTES - 1);
}

const char *targets_damage(void)
{
	u8 resident[ZONE_BYTES / (4 * KiB)] = {};
	bool hidden_untouched;

	mprotect(zone_start(NO_ACCESS), ZONE_BYTES, PROT_READ);
	hidden_untouched = is_untouched(zone_start(NO_ACCESS));
	mprotect(zone_start(NO_ACCESS), ZONE_BYTES, PROT_NONE);
	if (!hidden_untouched || !is_untouched(zone_start(READ_ONLY)))
		return "protected memory was written";
	if (mincore(zone_start(ABSENT), ZONE_BYTES, resident) ||
	    memchr(resident, 1, sizeof(resident)))
		return "an absent page was faulted in";
	return NULL;
}

static bool one_in(u64 *seed, unsigned int odds)
{
	return !random_below(seed, odds);
}

/* Near a power of two, or near its negative: limits and overflows lie there. */
static u64 edge_value(u64 *seed)
{
	u64 value = (1ULL << random_below(seed, 64)) + 8 * (random_below(seed, 3) - 1);

	if (one_in(seed, 4))
		value = random_below(seed, 3) * 4 * KiB;
	return (one_in(seed, 3) ? -value : value) - one_in(seed, 4);
}

/* Usually @value, once. */
static void put(struct nl_msg *request, u64 *seed, int type, size_t bytes, u64 value)
{
	for (int copies = one_in(seed, 40) ? 2 * random_below(seed, 2) : 1; copies; copies--) {
		u64 sent = one_in(seed, 30) ? edge_value(seed) : value;

		if (bytes == sizeof(u64))
			nla_put_u64(request, type, sent);
		else
			nla_put_u32(request, type, sent);
	}
}

#define put_u32(type, value) put(request, seed, type, sizeof(u32), value)
#define put_u64(type, value) put(request, seed, type, sizeof(u64), value)

/* From 1 to @limit, and mostly at most @usual, so that a million requests end within hours. */
static u64 mostly_small(u64 *seed, u64 usual, u64 limit)
{
	return 1 + random_below(seed, one_in(seed, 200) ? limit : usual);
}

/* Returns the length, which now and then runs past the end of the zone. */
static u64 put_range(struct nl_msg *request, u64 *seed, bool with_length)
{
	enum zone zone = random_below(seed, one_in(seed, 3) ? ZONES : GARBAGE);
	u64 offset = 8 * random_below(seed, zone_bytes(zone) / 8);
	u64 length = 8 * mostly_small(seed, KiB, zone_bytes(zone) / 8);

	put_u64(KPU_A_ADDRESS, (u64)zone_start(zone) + offset);
	if (with_length)
		put_u64(KPU_A_LENGTH, length);
	return length;
}

/* Low numbers are init, kernel threads and, in a guest, the other clients. */
static void put_process(struct nl_msg *request, u64 *seed)
{
	if (one_in(seed, 4))
		put_u32(KPU_A_PID, one_in(seed, 2) ? getpid() + random_below(seed, 9) - 4 :
						     random_below(seed, 64));
}

static void put_frames(struct nl_msg *request, u64 *seed)
{
	put_process(request, seed);
	if (one_in(seed, 300)) {
		put_u64(KPU_A_ADDRESS, 0);
		put_u64(KPU_A_LENGTH, (1ULL << 47) - 64 * KiB);
	} else {
		put_range(request, seed, true);
	}
}

static void put_flush(struct nl_msg *request, u64 *seed)
{
	put_u32(KPU_A_TARGET, random_below(seed, KPU_TARGET_TLB_ALL + 1));
	put_range(request, seed, true);
	if (one_in(seed, 2))
		put_u32(KPU_A_INSN, random_below(seed, KPU_INSN_EVICT_UNORDERED + 1));
}

/* Types past PERF_TYPE_MAX are the PMUs that sysfs lists, kprobes and uprobes among them. */
static void put_event(struct nl_msg *request, u64 *seed)
{
	struct nlattr *nest = nla_nest_start(request, KPU_A_EVENT | NLA_F_NESTED);

	put_u32(KPU_A_EVENT_TYPE, random_below(seed, one_in(seed, 3) ? 14 : 2));
	put_u64(KPU_A_EVENT_CONFIG, random_below(seed, 12));
	if (one_in(seed, 8))
		put_u64(KPU_A_EVENT_CONFIG1, edge_value(seed));
	nla_nest_end(request, nest);
}

static void put_probe(struct nl_msg *request, u64 *seed)
{
	u64 words = put_range(request, seed, true) / 8;

	put_u32(KPU_A_CPU, random_below(seed, cpu_count));
	put_u32(KPU_A_OP, random_below(seed, KPU_OP_TLB_ALL + 1));
	put_u32(KPU_A_SAMPLES, mostly_small(seed, 4, KPU_MAX_SAMPLES));
	put_u32(KPU_A_COUNT, mostly_small(seed, 16, KPU_MAX_INSTRUCTIONS));
	put_u64(KPU_A_OFFSET, 8 * random_below(seed, words));
	put_u64(KPU_A_STRIDE, 8 * random_below(seed, words + 1));
	if (one_in(seed, 3))
		put_u32(KPU_A_INSN, random_below(seed, KPU_INSN_EVICT_UNORDERED + 1));
	if (one_in(seed, 3))
		put_u32(KPU_A_BUDGET_NS, 1 + random_below(seed, KPU_MAX_BUDGET_NS));
	for (int i = one_in(seed, 3) ? random_below(seed, KPU_MAX_PREPARES + 2) : 0; i; i--)
		put_u32(KPU_A_PREPARE, random_below(seed, KPU_OP_TLB_ALL + 1));
	for (int i = one_in(seed, 10) ? random_below(seed, KPU_MAX_EVENTS + 2) : 0; i; i--)
		put_event(request, seed);
}

struct nl_msg *random_request(struct module *module, u64 *seed)
{
	enum kpu_command command = KPU_CMD_FRAMES + random_below(seed, 4);
	struct nl_msg *request;

	if (one_in(seed, 50))
		command = random_below(seed, KPU_CMD_PROBE + 3);
	request = module_request(module, command, (command == KPU_CMD_FRAMES) ^ one_in(seed, 100));
	if (command == KPU_CMD_FRAMES) {
		put_frames(request, seed);
	} else if (command == KPU_CMD_TRANSLATE) {
		put_process(request, seed);
		put_range(request, seed, false);
	} else if (command == KPU_CMD_FLUSH) {
		put_flush(request, seed);
	} else if (command == KPU_CMD_PROBE) {
		put_probe(request, seed);
	}
	return request;
}

void mutate_request(struct nl_msg *request, u64 *seed)
{
	struct nlmsghdr *header = nlmsg_hdr(request);
	u8 *bytes = nlmsg_data(header);
	int length = nlmsg_datalen(header);

	for (int changes = 1 + random_below(seed, 2); changes; changes--)
		bytes[random_below(seed, length)] ^= one_in(seed, 2) ? 1U << random_below(seed, 8) :
								       random_next(seed);
	if (one_in(seed, 8))
		header->nlmsg_len -= random_below(seed, length);
}

static void put_plain_probe(struct nl_msg *request)
{
	nla_put_u32(request, KPU_A_CPU, 0);
	nla_put_u32(request, KPU_A_OP, KPU_OP_LOAD_FLUSH);
	nla_put_u32(request, KPU_A_SAMPLES, KPU_MAX_SAMPLES);
	for (int i = 0; i < KPU_MAX_EVENTS; i++) {
		struct nlattr *nest = nla_nest_start(request, KPU_A_EVENT | NLA_F_NESTED);

		nla_put_u32(request, KPU_A_EVENT_TYPE, PERF_TYPE_SOFTWARE);
		nla_put_u64(request, KPU_A_EVENT_CONFIG, PERF_COUNT_SW_PAGE_FAULTS + i);
		nla_nest_end(request, nest);
	}
}

struct nl_msg *plain_request(struct module *module, enum kpu_command command)
{
	struct nl_msg *request = module_request(module, command, command == KPU_CMD_FRAMES);

	if (command == KPU_CMD_INFO)
		return request;
	nla_put_u64(request, KPU_A_ADDRESS, (u64)zone_start(CHAIN));
	if (command != KPU_CMD_TRANSLATE)
		nla_put_u64(request, KPU_A_LENGTH, ZONE_BYTES);
	if (command == KPU_CMD_FLUSH)
		nla_put_u32(request, KPU_A_TARGET, KPU_TARGET_CACHE);
	if (command == KPU_CMD_PROBE)
		put_plain_probe(request);
	return request;
}
