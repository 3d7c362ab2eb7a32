"""What this machine has."""

import os
import platform
import re
from functools import cache
from pathlib import Path


def processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def processor_description() -> str:
    description = Path("/proc/cpuinfo")
    return description.read_text() if description.exists() else ""


def processor_model() -> str:
    model = re.search(r"(?m)^model name\s*: (.+)", processor_description())
    return model[1] if model else platform.processor() or platform.machine()


def math_variables(description: str) -> dict[str, str]:
    """Intel's MKL up to 2020.0, which old PyTorch contains, leaves AVX2 unused on AMD unless it is told.

    That makes matrix products about three times slower. Later releases ignore the variable.
    """
    needed = {"AuthenticAMD", "avx2", "fma"}
    return {"MKL_DEBUG_CPU_TYPE": "5"} if needed.issubset(description.split()) else {}


def has_gpu() -> bool:
    return Path("/dev/nvidiactl").exists()
