# SPDX-License-Identifier: GPL-2.0

obj-m := kprobe_uarch.o
kprobe_uarch-y := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/kmod/*.c)))

ccflags-y := -I$(src)/include

include $(src)/kmod/Makefile.probe
