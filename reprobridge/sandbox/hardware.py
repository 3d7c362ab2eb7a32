"""What this machine has."""

import os
import platform
import re
from functools import cache
from pathlib import Path


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def processor_model() -> str:
    description = Path("/proc/cpuinfo")
    model = re.search(r"(?m)^model name\s*: (.+)", description.read_text()) if description.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


def has_gpu() -> bool:
    return Path("/dev/nvidiactl").exists()
