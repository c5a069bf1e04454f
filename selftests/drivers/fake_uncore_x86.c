// SPDX-License-Identifier: GPL-2.0
/*
 * Test only: the cache boxes of the Xeon that the guest claims to be (Haswell, Skylake or
 * Ice Lake), with steady traffic at known rates. Like the real ones, a box has four counters and,
 * before Ice Lake, one opcode filter that they share, so that perf has to rotate the groups.
 */
#include <linux/bitfield.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/topology.h>

#define MAX_SOCKETS 8
#define COUNTERS 4
#define TOR_INSERTS 0x35

static unsigned int boxes = 3;
module_param(boxes, uint, 0444);
MODULE_PARM_DESC(boxes, "Boxes in each socket");

static bool idle;
module_param(idle, bool, 0444);
MODULE_PARM_DESC(idle, "No steady traffic");

static bool taken;
module_param(taken, bool, 0644);
MODULE_PARM_DESC(taken, "Someone else holds every counter");

static unsigned long injected;
module_param(injected, ulong, 0644);
MODULE_PARM_DESC(injected, "Raise by N to send each box N full-line device writes that miss");

enum opcode {
	RDCUR,
	ITOM,
	RFO,
	ITOM_CACHE_NEAR,
	DRD,
	OPCODES
};

/*
 * Requests per microsecond. Box N sees N % 3 + 1 times as many; socket S sees S + 1 times the hits
 * and 3 * S + 1 times the misses.
 */
static const struct traffic {
	u32 device_hits, device_misses, core_hits, core_misses;
	u32 haswell, skylake, icelake_devices, icelake_cores;
} traffic[OPCODES] = {
	[RDCUR] = { 30, 10, 0, 0, 0x19e, 0x21e, 0xc8f3 },
	[ITOM] = { 18, 2, 50, 25, 0x1c8, 0x248, 0xcc43, 0xcc47 },
	[RFO] = { 3, 1, 70, 40, 0x180, 0x200, 0xc803, 0xc807 },
	[ITOM_CACHE_NEAR] = { 5, 4, 0, 0, .icelake_devices = 0xcd43 },
	[DRD] = { 0, 0, 500, 100, 0x182, 0x202, .icelake_cores = 0xc817 },
};

/* What the bits of an event select. */
struct selection {
	bool devices, cores, hits, misses;
	unsigned long opcodes;
};

struct design {
	unsigned int model;
	const char *name;
	struct attribute **formats;
	u64 shared_filter;
	struct selection (*select)(u64 config, u64 config1);
};

struct box {
	struct pmu pmu;
	char name[32];
	unsigned int weight;
	struct {
		unsigned int used;
		u64 filter;
	} sockets[MAX_SOCKETS];
};

static const struct design *design;
static struct box *all_boxes;

static struct selection select_haswell(u64 config, u64 config1)
{
	unsigned int umask = FIELD_GET(GENMASK_ULL(15, 8), config);
	bool by_thread = config & BIT_ULL(19);
	struct selection selection = {
		.devices = !by_thread || (config1 & 0x3f) == 0x3e,
		.cores = !by_thread,
		.hits = umask == 0x01,
		.misses = umask == 0x01 || umask == 0x03,
	};

	for (int i = 0; i < OPCODES; i++) {
		if (traffic[i].haswell && traffic[i].haswell == config1 >> 52)
			selection.opcodes |= BIT(i);
	}
	return selection;
}

static struct selection select_skylake(u64 config, u64 config1)
{
	bool every_kind_of_memory = (config1 >> 32 & 0x33) == 0x33;
	struct selection selection = {
		.cores = config & BIT_ULL(8),
		.devices = config & BIT_ULL(10),
		.hits = config & BIT_ULL(12),
		.misses = config & BIT_ULL(13),
	};

	for (int i = 0; every_kind_of_memory && i < OPCODES; i++) {
		if (traffic[i].skylake && traffic[i].skylake == config1 >> 41)
			selection.opcodes |= BIT(i);
	}
	return selection;
}

static struct selection select_icelake(u64 config, u64 config1)
{
	bool every_kind_of_memory = (config >> 32 & 0xfc) == 0xfc;
	struct selection selection = {
		.cores = config & BIT_ULL(8),
		.devices = config & BIT_ULL(10),
		.hits = config & BIT_ULL(32),
		.misses = config & BIT_ULL(33),
	};

	for (int i = 0; every_kind_of_memory && i < OPCODES; i++) {
		u32 code = selection.devices ? traffic[i].icelake_devices :
					       traffic[i].icelake_cores;

		if (code && code == config >> 40)
			selection.opcodes |= BIT(i);
	}
	return selection;
}

static struct box *box_of(const struct perf_event *event)
{
	return container_of(event->pmu, struct box, pmu);
}

static int socket_of(const struct perf_event *event)
{
	return event->hw.idx;
}

static u64 filter_of(const struct perf_event *event)
{
	return event->attr.config1 & design->shared_filter;
}

static u64 requests_per_us(const struct perf_event *event, const struct selection *selection)
{
	u64 hits = 0, misses = 0;
	unsigned int i;

	for_each_set_bit(i, &selection->opcodes, OPCODES) {
		hits += selection->devices * traffic[i].device_hits +
			selection->cores * traffic[i].core_hits;
		misses += selection->devices * traffic[i].device_misses +
			  selection->cores * traffic[i].core_misses;
	}
	return box_of(event)->weight * (selection->hits * hits * (socket_of(event) + 1) +
					selection->misses * misses * (3 * socket_of(event) + 1));
}

/*
 * The traffic runs on perf's own clock. On any other, an emulator that loses its host CPU between
 * perf's look at the time and ours would count requests for a time that perf does not report.
 */
static u64 running_ns(const struct perf_event *event)
{
	u64 now;

	/* A u64, or in the newest kernels a struct that starts with one. */
	memcpy(&now, &event->ctx->time, sizeof(now));
	return event->total_time_running + now - event->tstamp;
}

static void fake_read(struct perf_event *event)
{
	struct selection selection = design->select(event->attr.config, event->attr.config1);
	u64 steady = idle ? 0 : running_ns(event) * requests_per_us(event, &selection) / 1000;
	unsigned long sent = READ_ONCE(injected);

	local64_add(steady - local64_xchg(&event->hw.prev_count, steady), &event->count);
	if (selection.devices && selection.misses && selection.opcodes & BIT(ITOM))
		local64_add(sent - event->hw.last_tag, &event->count);
	event->hw.last_tag = sent;
}

static int fake_add(struct perf_event *event, int flags)
{
	typeof(&box_of(event)->sockets[0]) counters = &box_of(event)->sockets[socket_of(event)];

	if (READ_ONCE(taken) || counters->used == COUNTERS ||
	    (counters->used && counters->filter != filter_of(event)))
		return -EAGAIN;
	counters->used++;
	counters->filter = filter_of(event);
	event->hw.last_tag = READ_ONCE(injected);
	return 0;
}

static void fake_del(struct perf_event *event, int flags)
{
	fake_read(event);
	box_of(event)->sockets[socket_of(event)].used--;
}

static void fake_start_or_stop(struct perf_event *event, int flags)
{
}

static int first_cpu_of_socket(int cpu)
{
	return cpumask_first_and(topology_core_cpumask(cpu), cpu_online_mask);
}

static int fake_event_init(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (event->cpu < 0 || is_sampling_event(event) ||
	    (event->attr.config & 0xff) != TOR_INSERTS)
		return -EINVAL;
	if (!cpu_online(event->cpu) || topology_physical_package_id(event->cpu) >= MAX_SOCKETS)
		return -EINVAL;
	if (leader != event && (leader->pmu != event->pmu || leader->nr_siblings + 1 == COUNTERS ||
				filter_of(leader) != filter_of(event)))
		return -EINVAL;
	event->cpu = first_cpu_of_socket(event->cpu);
	event->hw.idx = topology_physical_package_id(event->cpu);
	return 0;
}

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *page)
{
	int length = 0, cpu;

	for_each_online_cpu(cpu) {
		if (cpu == first_cpu_of_socket(cpu))
			length += sysfs_emit_at(page, length, "%s%d", length ? "," : "", cpu);
	}
	return length + sysfs_emit_at(page, length, "\n");
}
static DEVICE_ATTR_RO(cpumask);

static ssize_t format_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->event_str);
}

#define FORMAT(term, bits)                                                                  \
	(&((struct perf_pmu_events_attr){ __ATTR(term, 0444, format_show, NULL), 0, bits }) \
		  .attr.attr)

static struct attribute *haswell_formats[] = {
	FORMAT(event, "config:0-7"),	     FORMAT(umask, "config:8-15"),
	FORMAT(tid_en, "config:19"),	     FORMAT(filter_tid, "config1:0-5"),
	FORMAT(filter_opc, "config1:52-60"), NULL,
};

static struct attribute *skylake_formats[] = {
	FORMAT(event, "config:0-7"),	     FORMAT(umask, "config:8-15"),
	FORMAT(filter_rem, "config1:32"),    FORMAT(filter_loc, "config1:33"),
	FORMAT(filter_all_op, "config1:35"), FORMAT(filter_nm, "config1:36"),
	FORMAT(filter_not_nm, "config1:37"), FORMAT(filter_opc0, "config1:41-50"),
	FORMAT(filter_nc, "config1:62"),     NULL,
};

static struct attribute *icelake_formats[] = {
	FORMAT(event, "config:0-7"),
	FORMAT(umask, "config:8-15,32-57"),
	NULL,
};

static const struct design designs[] = {
	{ 0x3f, "uncore_cbox", haswell_formats, GENMASK_ULL(63, 32), select_haswell },
	{ 0x55, "uncore_cha", skylake_formats, GENMASK_ULL(63, 32), select_skylake },
	{ 0x6a, "uncore_cha", icelake_formats, 0, select_icelake },
};

static struct attribute *box_attrs[] = { &dev_attr_cpumask.attr, NULL };
static const struct attribute_group box_group = { .attrs = box_attrs };
static struct attribute_group format_group = { .name = "format" };
static const struct attribute_group *attr_groups[] = { &box_group, &format_group, NULL };

static int register_box(struct box *box, unsigned int index)
{
	box->weight = index % 3 + 1;
	box->pmu = (struct pmu){
		.module = THIS_MODULE,
		.attr_groups = attr_groups,
		.task_ctx_nr = perf_invalid_context,
		.capabilities = PERF_PMU_CAP_NO_EXCLUDE,
		.event_init = fake_event_init,
		.add = fake_add,
		.del = fake_del,
		.start = fake_start_or_stop,
		.stop = fake_start_or_stop,
		.read = fake_read,
	};
	if (boxes == 1)
		strscpy(box->name, design->name, sizeof(box->name));
	else
		snprintf(box->name, sizeof(box->name), "%s_%u", design->name, index);
	return perf_pmu_register(&box->pmu, box->name, -1);
}

static void unregister_boxes(unsigned int count)
{
	while (count--)
		perf_pmu_unregister(&all_boxes[count].pmu);
	kvfree(all_boxes);
}

static int __init fake_uncore_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(designs); i++) {
		if (designs[i].model == boot_cpu_data.x86_model)
			design = &designs[i];
	}
	if (!design)
		return -ENODEV;
	format_group.attrs = design->formats;

	all_boxes = kvcalloc(boxes, sizeof(*all_boxes), GFP_KERNEL);
	if (!all_boxes)
		return -ENOMEM;
	for (unsigned int i = 0; i < boxes; i++) {
		int err = register_box(&all_boxes[i], i);

		if (err) {
			unregister_boxes(i);
			return err;
		}
	}
	return 0;
}
module_init(fake_uncore_init);

static void __exit fake_uncore_exit(void)
{
	unregister_boxes(boxes);
}
module_exit(fake_uncore_exit);

MODULE_DESCRIPTION("Stand-in uncore boxes for the tests of kprobe-uarch");
MODULE_LICENSE("GPL");
