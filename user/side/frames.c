// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <netlink/genl/genl.h>

#include "side/frames.h"
#include "side/page_flags.h"
#include "sys/page_sizes.h"

struct frame_visitor {
	frame_fn visit;
	void *context;
};

static struct nl_msg *request_at(struct module *module, enum kpu_command command, int pid,
				 u64 address)
{
	struct nl_msg *request = module_request(module, command, command == KPU_CMD_FRAMES);

	nla_put_u64(request, KPU_A_ADDRESS, address);
	if (pid)
		nla_put_u32(request, KPU_A_PID, pid);
	return request;
}

static int take_frames(struct nlmsghdr *reply, struct nlattr **attrs, void *context)
{
	const struct frame_visitor *visitor = context;
	struct nlattr *attr;
	int remaining;

	(void)attrs;
	for_each_reply_attr(attr, reply, remaining) {
		struct kpu_frame frame = {};
		int err;

		if (nla_type(attr) != KPU_A_FRAME)
			continue;
		nla_memcpy(&frame, attr, sizeof(frame));
		err = visitor->visit(&frame, visitor->context);
		if (err < 0)
			return err;
	}
	return 0;
}

int module_frames(struct module *module, int pid, u64 address, u64 length, frame_fn visit,
		  void *context)
{
	struct nl_msg *request = request_at(module, KPU_CMD_FRAMES, pid, address);

	nla_put_u64(request, KPU_A_LENGTH, length);
	return module_call(module, request, take_frames, &(struct frame_visitor){ visit, context });
}

static int take_steps(struct nlmsghdr *reply, struct nlattr **attrs, void *context)
{
	struct translation *translation = context;
	struct nlattr *attr;
	int remaining;

	(void)attrs;
	for_each_reply_attr(attr, reply, remaining) {
		if (nla_type(attr) != KPU_A_STEP)
			continue;
		if (translation->count == ARRAY_SIZE(translation->steps))
			return -EBADMSG;
		nla_memcpy(&translation->steps[translation->count++], attr,
			   sizeof(struct kpu_step));
	}
	return 0;
}

int module_translate(struct module *module, int pid, u64 address, struct translation *translation)
{
	*translation = (struct translation){};
	return module_call(module, request_at(module, KPU_CMD_TRANSLATE, pid, address), take_steps,
			   translation);
}

void frame_narrow(struct kpu_frame *frame, u64 address)
{
	u64 pages = (address - frame->address) / base_page_size();

	frame->address += pages * base_page_size();
	if (frame->state & KPU_FRAME_PRESENT)
		frame->pfn += pages;
	if (pages && frame->flags & PAGE_FLAG(COMPOUND_HEAD))
		frame->flags ^= PAGE_FLAGS_COMPOUND;
}
