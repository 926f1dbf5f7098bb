"""Defaults that depend on the machine, or on the container that the command runs in."""

import math
import os
from contextlib import suppress
from pathlib import Path

_MOST_WORKERS = 8


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return min(cores, _MOST_WORKERS)


def default_memory() -> float:
    """Gigabytes that one worker may grow by: a quarter of what there is."""
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return max(2.0, total / 4e9)
