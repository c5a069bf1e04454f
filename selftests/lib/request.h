/* SPDX-License-Identifier: GPL-2.0 */
/* Requests to the module that the tool would never make. */
#ifndef KPU_SELFTESTS_REQUEST_H
#define KPU_SELFTESTS_REQUEST_H

#include "side/module.h"

struct field {
	enum kpu_attr type;
	u64 value;
};

/* The parts of a reply that tests look at. */
struct answer {
	size_t samples;
	u64 fastest_ticks;
	u64 offset;
	u32 sections;
	u64 longest_ns;
	u32 tlb_method;
	u32 line_size;
	u32 counter_error;
};

#define FIELDS(...) ((const struct field[]){ __VA_ARGS__, {} })

/* A later field of one type overrides an earlier one. The value of an EVENT is its type. */
struct nl_msg *request_build(struct module *module, enum kpu_command command,
			     const struct field *fields);
/* Returns 0 or -errno; @answer may be NULL. */
int request_send(struct module *module, struct nl_msg *request, struct answer *answer);
#define request(module, command, answer, ...) \
	request_send(module, request_build(module, command, FIELDS(__VA_ARGS__)), answer)

/* For a fixture's set-up. */
#define OPEN_MODULE_OR_SKIP(module)                                         \
	do {                                                                \
		enum module_state state = module_open(module);              \
		ASSERT_TRUE(state == MODULE_READY || !getenv("KPU_GUEST")); \
		if (state != MODULE_READY)                                  \
			SKIP(return, "%s", module_state_advice(state));     \
	} while (0)

#endif
