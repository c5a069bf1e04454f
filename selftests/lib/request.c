// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>

#include "request.h"

static void put_field(struct nl_msg *request, const struct field *field)
{
	struct nlattr *nest;

	switch (field->type) {
	case KPU_A_ADDRESS:
	case KPU_A_LENGTH:
	case KPU_A_OFFSET:
	case KPU_A_STRIDE:
		nla_put_u64(request, field->type, field->value);
		break;
	case KPU_A_EVENT:
		nest = nla_nest_start(request, KPU_A_EVENT | NLA_F_NESTED);
		nla_put_u32(request, KPU_A_EVENT_TYPE, field->value);
		nla_nest_end(request, nest);
		break;
	default:
		nla_put_u32(request, field->type, field->value);
	}
}

struct nl_msg *request_build(struct module *module, enum kpu_command command,
			     const struct field *fields)
{
	struct nl_msg *request = module_request(module, command, command == KPU_CMD_FRAMES);

	for (; fields->type; fields++)
		put_field(request, fields);
	return request;
}

static u64 number(struct nlattr *attr)
{
	if (!attr)
		return 0;
	return nla_len(attr) == sizeof(u64) ? nla_get_u64(attr) : nla_get_u32(attr);
}

static u64 fastest(struct nlattr *attr)
{
	u64 ticks[KPU_MAX_SAMPLES], least = UINT64_MAX;
	size_t count = nla_memcpy(ticks, attr, sizeof(ticks)) / sizeof(*ticks);

	for (size_t i = 0; i < count; i++)
		least = min(least, ticks[i]);
	return least;
}

static int take_answer(struct nlmsghdr *reply, struct nlattr **attrs, void *answer)
{
	struct nlattr *counter = attrs[KPU_A_COUNTER];

	*(struct answer *)answer = (struct answer){
		.samples = attrs[KPU_A_TICKS] ? nla_len(attrs[KPU_A_TICKS]) / sizeof(u64) : 0,
		.fastest_ticks = fastest(attrs[KPU_A_TICKS]),
		.offset = number(attrs[KPU_A_OFFSET]),
		.sections = number(attrs[KPU_A_SECTIONS]),
		.longest_ns = number(attrs[KPU_A_LONGEST_NS]),
		.tlb_method = number(attrs[KPU_A_TLB_METHOD]),
		.line_size = number(attrs[KPU_A_LINE_SIZE]),
		.counter_error = number(counter ? nla_find(nla_data(counter), nla_len(counter),
							   KPU_A_COUNTER_ERROR) :
						  NULL),
	};
	return 0;
}

int request_send(struct module *module, struct nl_msg *request, struct answer *answer)
{
	return module_call(module, request, answer ? take_answer : NULL, answer);
}
