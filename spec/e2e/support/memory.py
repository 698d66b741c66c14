"""The memory of a process and its children, with the pages that they share counted once."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path

SAMPLE_SECONDS = 0.002


def read_bytes(path, *keys):
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(keys))


def resident_bytes(pid):
    """All that the parent has, libraries included, and what each child has beside that."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text(encoding="utf-8").split()
    own = sum(read_bytes(f"/proc/{child}/smaps_rollup", "Private_") for child in children)
    return own + read_bytes(f"/proc/{pid}/status", "VmRSS")


def peak_bytes(command, sample_seconds=SAMPLE_SECONDS, **options):
    """Sampling at the usual rate slows the process, so such a run is never timed."""
    peak = 0
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as process:
        while process.poll() is None:
            with suppress(OSError):
                peak = max(
                    peak, resident_bytes(process.pid), read_bytes(f"/proc/{process.pid}/status", "VmHWM")
                )
            time.sleep(sample_seconds)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak
