"""Times commands."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

Command = Sequence[str | Path]

POLICIES = Path(__file__).parent / "policies"


def output(command: Command) -> bytes:
    """Its warnings are shown only if it fails."""
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr.decode())
    return done.stdout


def seconds(command: Command) -> float:
    began = time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.monotonic() - began


def in_turn(first: Command, second: Command, runs: int) -> tuple[float, float]:
    """The median seconds of each. They alternate, so that a machine that slows down slows both."""
    pairs = [(seconds(first), seconds(second)) for _ in range(runs)]
    return median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)
