#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Eight clients are killed at random while CPUs go offline and the module is unloaded under them.
# guests: x86_64-6.12 full:x86_64-6.1
. "$(dirname "$0")/../lib/tap.sh"

in_guest || skip_all "only a throwaway guest has its CPUs and the module taken away"

CLIENTS=8
cycles=5
case ${KPU_TEST_FULL:+full}:$KPU_GUEST in
full:*-debug) cycles=200 ;;
full:*) cycles=20 ;;
esac
cycles=${KPU_SOAK_CYCLES:-$cycles}
random=${KPU_TEST_SEED:-1}
cpus=$(nproc)
kills=0 deaths=0 unplugs=0 reloads=0

# roll LIMIT: sets $rolled to a number below it.
roll() {
	random=$(((random * 1103515245 + 12345) % 2147483648))
	rolled=$((random / 65536 % $1))
}

start_client() {
	roll 32768
	netlink-client soak "$rolled" 2>>"$err" &
	echo $! >"$tmp/client$1"
}

# A client never ends by itself, unless it got a wrong answer.
kill_client() {
	read -r pid <"$tmp/client$1"
	kill -KILL "$pid"
	wait "$pid" 2>/dev/null
	if [ $? -eq 137 ]; then kills=$((kills + 1)); else deaths=$((deaths + 1)); fi
}

replace_a_client() {
	roll $CLIENTS
	victim=$rolled
	kill_client $victim
	start_client $victim
}

cycle_a_cpu() {
	roll $((cpus - 1))
	switch=/sys/devices/system/cpu/cpu$((rolled + 1))/online
	echo 0 >"$switch" || return
	replace_a_client
	echo 1 >"$switch" && unplugs=$((unplugs + 1))
}

# A dump in progress holds the module, so rmmod may have to try again.
reload_module() {
	for _ in $(seq 1000); do
		rmmod kprobe_uarch 2>/dev/null || continue
		insmod /modules/kprobe_uarch.ko && reloads=$((reloads + 1))
		return
	done
}

for client in $(seq 0 $((CLIENTS - 1))); do
	start_client "$client"
done
for _ in $(seq "$cycles"); do
	sleep 0.2
	replace_a_client
	cycle_a_cpu
	replace_a_client
	reload_module
done
for client in $(seq 0 $((CLIENTS - 1))); do
	kill_client "$client"
done

check_equal "$kills clients ran until they were killed" 0 "$deaths"
check_equal "a CPU went offline and came back $cycles times" "$cycles" "$unplugs"
check_equal "the module was unloaded and loaded $cycles times" "$cycles" "$reloads"
check_equal "no killed client holds the module" 0 "$(cat /sys/module/kprobe_uarch/refcnt)"
run netlink-client fuzz 1 500
check_json "it still serves probes" '.served[-1] > 0'
finish
