// SPDX-License-Identifier: GPL-2.0
/* Requests that must get an errno and a reason, and callers that must get nothing. */
#include <linux/capability.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"
#include "request.h"
#include "sys/cpu.h"
#include "sys/pmu.h"
#include "sys/region.h"

#define KERNEL_ADDRESS 0xffff800000001000

FIXTURE(module)
{
	struct module module;
	struct region region;
	u64 start;
	u64 page;
};

FIXTURE_SETUP(module)
{
	OPEN_MODULE_OR_SKIP(&self->module);
	self->page = base_page_size();
	ASSERT_EQ(0, region_map(&self->region, 2 * self->page, BACKING_BASE, 0));
	region_touch(&self->region);
	self->start = (uintptr_t)self->region.start;
}

FIXTURE_TEARDOWN(module)
{
	region_unmap(&self->region);
	module_close(&self->module);
}

/* A request that is good, until the arguments spoil it. */
#define probe(...)                                                                               \
	request(&self->module, KPU_CMD_PROBE, NULL, { KPU_A_CPU, sched_getcpu() },               \
		{ KPU_A_OP, KPU_OP_LOAD }, { KPU_A_SAMPLES, 2 }, { KPU_A_ADDRESS, self->start }, \
		{ KPU_A_LENGTH, 2 * self->page }, { KPU_A_STRIDE, self->page }, __VA_ARGS__)
#define flush(...)                                                                      \
	request(&self->module, KPU_CMD_FLUSH, NULL, { KPU_A_TARGET, KPU_TARGET_CACHE }, \
		{ KPU_A_ADDRESS, self->start }, { KPU_A_LENGTH, 2 * self->page }, __VA_ARGS__)

/* Without text from the module, the reason is strerror()'s. */
#define EXPECT_REFUSED(error, call)                                 \
	do {                                                        \
		EXPECT_EQ(-(error), call);                          \
		EXPECT_STRNE(strerror(error), self->module.reason); \
	} while (0)

TEST_F(module, the_unspoilt_requests_work)
{
	EXPECT_EQ(0, probe({}));
	EXPECT_EQ(0, flush({}));
}

TEST_F(module, missing_attributes)
{
	EXPECT_REFUSED(EINVAL, request(&self->module, KPU_CMD_PROBE, NULL, {}));
	EXPECT_REFUSED(EINVAL, request(&self->module, KPU_CMD_FLUSH, NULL, {}));
	EXPECT_REFUSED(EINVAL, request(&self->module, KPU_CMD_FLUSH, NULL, { KPU_A_TARGET, 0 }));
	EXPECT_REFUSED(EINVAL, request(&self->module, KPU_CMD_PROBE, NULL, { KPU_A_CPU, 0 },
				       { KPU_A_OP, KPU_OP_LOAD }, { KPU_A_SAMPLES, 1 }));
	EXPECT_REFUSED(EINVAL, probe({ KPU_A_OP, KPU_OP_LOOP }));
	EXPECT_REFUSED(EINVAL, probe({ KPU_A_OP, KPU_OP_CHASE }));
}

TEST_F(module, malformed_attributes)
{
	struct nl_msg *short_cpu = request_build(&self->module, KPU_CMD_PROBE, FIELDS({}));

	nla_put_u8(short_cpu, KPU_A_CPU, 0);
	EXPECT_REFUSED(EINVAL, request_send(&self->module, short_cpu, NULL));
	EXPECT_REFUSED(EINVAL, probe({ KPU_A_PID, 1 }));
	EXPECT_REFUSED(EINVAL, probe({ KPU_A_MAX + 1, 1 }));
	EXPECT_REFUSED(EINVAL, request(&self->module, KPU_CMD_INFO, NULL, { KPU_A_CPU, 0 }));
	EXPECT_REFUSED(EINVAL, probe({ KPU_A_ADDRESS, self->start + 1 }));
	EXPECT_REFUSED(EINVAL, probe({ KPU_A_OFFSET, 2 * self->page }));
	EXPECT_REFUSED(EINVAL, probe({ KPU_A_STRIDE, -8 }));
	EXPECT_REFUSED(EINVAL, probe({ KPU_A_PREPARE, KPU_OP_LOOP }));
	EXPECT_EQ(-EOPNOTSUPP, request(&self->module, KPU_CMD_PROBE + 1, NULL, {}));
}

TEST_F(module, oversized_requests)
{
	const struct field load = { KPU_A_PREPARE, KPU_OP_LOAD };
	const struct field event = { KPU_A_EVENT, PERF_TYPE_SOFTWARE };

	EXPECT_REFUSED(ERANGE, probe({ KPU_A_SAMPLES, 0 }));
	EXPECT_REFUSED(ERANGE, probe({ KPU_A_SAMPLES, KPU_MAX_SAMPLES + 1 }));
	EXPECT_REFUSED(ERANGE, probe({ KPU_A_OP, KPU_OP_TLB_ALL + 1 }));
	EXPECT_REFUSED(ERANGE, probe({ KPU_A_INSN, KPU_INSN_EVICT_UNORDERED + 1 }));
	EXPECT_REFUSED(ERANGE, probe({ KPU_A_BUDGET_NS, KPU_MAX_BUDGET_NS + 1 }));
	EXPECT_REFUSED(ERANGE, probe({ KPU_A_COUNT, KPU_MAX_INSTRUCTIONS + 1 }));
	EXPECT_REFUSED(ERANGE,
		       probe({ KPU_A_OP, KPU_OP_CHASE }, { KPU_A_COUNT, KPU_MAX_CHASE_STEPS + 1 }));
	EXPECT_REFUSED(ERANGE, flush({ KPU_A_LENGTH, KPU_MAX_FLUSH_BYTES + 1 }));
	EXPECT_EQ(0, probe(load, load, load, event, event, event, event));
	EXPECT_REFUSED(E2BIG, probe(load, load, load, load));
	EXPECT_REFUSED(E2BIG, probe(event, event, event, event, event));
}

TEST_F(module, addresses_that_are_not_the_callers_memory)
{
	EXPECT_REFUSED(EFAULT, probe({ KPU_A_ADDRESS, KERNEL_ADDRESS }));
	EXPECT_REFUSED(EFAULT, flush({ KPU_A_ADDRESS, KERNEL_ADDRESS }));
	EXPECT_REFUSED(EFAULT, probe({ KPU_A_ADDRESS, 0 }));
	EXPECT_REFUSED(EFAULT, probe({ KPU_A_LENGTH, -self->start }));
	EXPECT_REFUSED(EFAULT, probe({ KPU_A_LENGTH, 3 * self->page }));
	/* The guard page. */
	EXPECT_REFUSED(EFAULT, flush({ KPU_A_ADDRESS, self->start - 8 }, { KPU_A_LENGTH, 8 }));
}

TEST_F(module, a_chase_cannot_be_led_into_the_kernel)
{
	*(u64 *)self->start = KERNEL_ADDRESS;
	EXPECT_REFUSED(EFAULT, probe({ KPU_A_OP, KPU_OP_CHASE }, { KPU_A_COUNT, 2 }));
}

TEST_F(module, an_absent_page_is_not_faulted_in)
{
	char *second = self->region.start + self->page;
	unsigned char mapped;

	ASSERT_EQ(0, madvise(second, self->page, MADV_DONTNEED));
	EXPECT_REFUSED(EFAULT, probe({}));
	EXPECT_REFUSED(EFAULT, probe({ KPU_A_OP, KPU_OP_STORE_FLUSH }));
	ASSERT_EQ(0, mincore(second, self->page, &mapped));
	EXPECT_EQ(0, mapped);
}

TEST_F(module, a_read_only_page_is_not_written)
{
	ASSERT_EQ(0, mprotect(self->region.start, self->region.bytes, PROT_READ));
	EXPECT_REFUSED(EFAULT, probe({ KPU_A_OP, KPU_OP_STORE }));
	EXPECT_EQ(0, *(u64 *)self->start);
}

TEST_F(module, cpus_that_do_not_exist)
{
	EXPECT_REFUSED(ENODEV, probe({ KPU_A_CPU, CPU_LIMIT }));
	EXPECT_REFUSED(ENODEV, probe({ KPU_A_CPU, UINT32_MAX }));
}

TEST_F(module, events_that_would_patch_the_kernel)
{
	static const u32 types[] = { PERF_TYPE_TRACEPOINT, PERF_TYPE_BREAKPOINT };
	struct answer answer;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		ASSERT_EQ(0, request(&self->module, KPU_CMD_PROBE, &answer, { KPU_A_CPU, 0 },
				     { KPU_A_OP, KPU_OP_EMPTY }, { KPU_A_SAMPLES, 1 },
				     { KPU_A_EVENT, types[i] }));
		EXPECT_EQ(EOPNOTSUPP, answer.counter_error);
	}
}

static int keep_capabilities(u32 capabilities)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = { { capabilities, capabilities, 0 } };

	return syscall(SYS_capset, &header, data);
}

static void expect_all_forbidden(struct __test_metadata *_metadata, FIXTURE_DATA(module) * self)
{
	const struct field address = { KPU_A_ADDRESS, self->start };

	EXPECT_REFUSED(EPERM, request(&self->module, KPU_CMD_INFO, NULL, {}));
	EXPECT_REFUSED(EPERM,
		       request(&self->module, KPU_CMD_FRAMES, NULL, address, { KPU_A_LENGTH, 8 }));
	EXPECT_REFUSED(EPERM, request(&self->module, KPU_CMD_TRANSLATE, NULL, address));
	EXPECT_REFUSED(EPERM, flush({}));
	EXPECT_REFUSED(EPERM, probe({}));
}

TEST_F(module, no_privilege)
{
	ASSERT_EQ(0, keep_capabilities(0));
	expect_all_forbidden(_metadata, self);
}

TEST_F(module, only_cap_net_admin)
{
	ASSERT_EQ(0, keep_capabilities(1 << CAP_NET_ADMIN));
	module_close(&self->module);
	ASSERT_EQ(0, module_connect(&self->module));
	expect_all_forbidden(_metadata, self);
}

TEST_F(module, cap_sys_admin_alone_is_enough)
{
	ASSERT_EQ(0, keep_capabilities(1 << CAP_SYS_ADMIN));
	EXPECT_EQ(0, probe({}));
}

TEST_F(module, root_of_a_user_namespace)
{
	if (unshare(CLONE_NEWUSER | CLONE_NEWNET))
		SKIP(return, "this kernel has no user namespaces");
	module_close(&self->module);
	ASSERT_EQ(0, module_connect(&self->module));
	expect_all_forbidden(_metadata, self);
}

TEST_HARNESS_MAIN
