#!/usr/bin/env python3
"""Times `simulate` for a week of hourly runs on a generated cluster."""

import json
import tempfile
import time
from pathlib import Path

import shapes
from measure import POLICIES, output
from table import against, head, row

from support.program import EBBTIDE

PODS = 15_000
TARGET_SECONDS = 60
CHOICES: dict[str, list[str | Path]] = {
    "the profile default": ["--profile", "default"],
    # The whole week of these two would take minutes, and so misses the target.
    "the profile rebalance: only the first 12 runs": ["--profile", "rebalance", "--for", "12h"],
    "lifetime, with no limit: only the first run": ["--policy", POLICIES / "lifetime.yaml", "--for", "1h"],
}


def main() -> None:
    head("A week of hourly runs", "Pods", "Evictions", "Seconds (target)")
    with tempfile.TemporaryDirectory() as folder:
        snapshot = Path(folder, "cluster.json")
        shapes.write(snapshot, shapes.usual, PODS)
        for name, policy in CHOICES.items():
            began = time.monotonic()
            result = json.loads(output([EBBTIDE, "simulate", *policy, "--snapshot", snapshot, "-o", "json"]))
            seconds = time.monotonic() - began
            target = None if "--for" in policy else TARGET_SECONDS
            row(name, f"{PODS:,}", f"{len(result['evictions']):,}", against(seconds, target, 0))


if __name__ == "__main__":
    main()
