"""Measures one core's hashing and copying, for so many seconds in all."""

import hashlib
import sys
import time

MEGABYTES = 64
block = bytearray(b"x") * (MEGABYTES * 1_000_000)
target = bytearray(block)


def copy():
    target[:] = block


for name, work in [("sha256", lambda: hashlib.sha256(block)), ("copy", copy)]:
    start, rounds = time.perf_counter(), 0
    while rounds == 0 or time.perf_counter() - start < float(sys.argv[1]) / 2:
        work()
        rounds += 1
    print(f"{name}: {rounds * MEGABYTES / (time.perf_counter() - start):.0f} MB/s")
