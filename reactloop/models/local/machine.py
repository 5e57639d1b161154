"""Can this machine run the engine, and with how many threads?"""

import math
import os
import platform
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from reactloop.base import settings

ILLEGAL_INSTRUCTION = (-4, 0xC000001D)  # SIGILL, and Windows' status for it
TRIAL = "import xllamacpp; xllamacpp.get_device_info()"
# Of cgroups 2, and of 1. Each gives the time that may be used, and the period.
QUOTAS = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])
CGROUP = Path("/sys/fs/cgroup")


def runs_engine(version: str) -> bool:
    """Without AVX2 the engine imports, and then kills its process. So another one tries first."""
    if (passed := settings.folder("machines") / f"{platform.node()}-{version}").exists():
        return True
    status = subprocess.run([sys.executable, "-P", "-c", TRIAL], capture_output=True).returncode
    if status == 0:
        passed.touch(0o600)
    return status not in ILLEGAL_INSTRUCTION


def allowed_threads() -> int | None:
    """llama.cpp counts the whole machine's cores, and stalls if a container gives it fewer."""
    cores = os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else cores
    for files in QUOTAS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = map(int, " ".join((CGROUP / f).read_text() for f in files).split())
            allowed = min(allowed, max(1, math.floor(quota / period))) if quota > 0 else allowed
    return allowed if allowed < cores else None
