# SPDX-License-Identifier: GPL-2.0
"""For ynl.sh, in the guest: sends each operation through ynl, and prints the replies as JSON."""
import ctypes
import json
import mmap
import struct
import sys

from lib import NlError, YnlFamily

PAGES = 4
PFN_MASK = (1 << 55) - 1
# PERF_TYPE_SOFTWARE: page faults and context switches, of which a sample has none.
EVENTS = [{"type": 1, "config": 2}, {"type": 1, "config": 3}]


def pagemap(address: int) -> list[int]:
    with open("/proc/self/pagemap", "rb", buffering=0) as file:
        file.seek(address // mmap.PAGESIZE * 8)
        return [entry & PFN_MASK for entry in struct.unpack(f"{PAGES}Q", file.read(PAGES * 8))]


def plain(value: object) -> list:
    """Flags come as a set, and arrays of integers as bytes or tuples."""
    return list(value)


def main() -> None:
    family = YnlFamily(sys.argv[1], schema="")
    memory = mmap.mmap(-1, PAGES * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)
    memory.write(b"x" * len(memory))
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    span = {"address": address, "length": len(memory)}

    replies = {
        "info": family.do("info", {}),
        "frames": family.dump("frames", span),
        "translate": family.do("translate", {"address": address}),
        "flush": family.do("flush", {**span, "target": "tlb-range"}),
        "probe": family.do("probe", {**span, "cpu": 0, "op": "load", "prepare": ["store", "evict"],
                                     "stride": 64, "samples": 3, "event": EVENTS}),
    }
    replies["unused"] = set(family.ops) - set(replies)
    replies["pagemap"] = pagemap(address)
    try:
        family.do("translate", {"address": (1 << 64) - mmap.PAGESIZE})
    except NlError as error:
        replies["refusal"] = error.nl_msg.extack["msg"]
    json.dump(replies, sys.stdout, default=plain)


main()
