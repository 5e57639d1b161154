"""Can this machine run the engine, and with how many threads?"""

import os
import platform
import subprocess
import sys
from pathlib import Path

from reactloop.base import settings

TRIAL = "import xllamacpp; xllamacpp.get_device_info()"
CGROUP = Path("/sys/fs/cgroup")
# Where Linux gives a container's CPU quota: two numbers, the time allowed and the period.
QUOTA_FILES = (
    ["cpu.max"],  # cgroups version 2
    ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"],  # version 1
)


def failed_trial(version: str) -> subprocess.CompletedProcess[bytes] | None:
    """Try the engine in another process. Return that process if it failed, and otherwise None.

    On the wrong processor, or with an old runtime library, the engine kills its process with no
    message. A trial that has passed is remembered, for this machine and this version.
    """
    passed = settings.folder("machines") / f"{platform.node()}-{version}"
    if passed.exists():
        return None
    trial = subprocess.run([sys.executable, "-P", "-c", TRIAL], capture_output=True)
    if trial.returncode != 0:
        return trial
    passed.touch(0o600)
    return None


def allowed_threads() -> int | None:
    """Return how many cores this process may use, or None if it may use all of the machine's.

    llama.cpp counts the whole machine's cores, and stalls if a container gives it fewer.
    """
    cores = os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else cores
    for files in QUOTA_FILES:
        try:
            numbers = " ".join((CGROUP / file).read_text() for file in files).split()
            quota, period = int(numbers[0]), int(numbers[1])
        except (OSError, ValueError, IndexError):  # there is no such file, or the quota is "max"
            continue
        if quota > 0:
            allowed = min(allowed, max(1, quota // period))
    return allowed if allowed < cores else None
