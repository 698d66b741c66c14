#!/usr/bin/env python3
"""Times ebbtide against curl fetching the same pods from a real API server."""

import argparse
import json
import subprocess
import time
from pathlib import Path
from statistics import median

from live import measure_live
from measure import POLICIES, Command, in_turn, seconds
from shapes import usual
from table import against, head, row

from support.lab import Lab
from support.memory import peak_bytes
from support.program import EBBTIDE

PAGES = Path(__file__).parent / "pages.sh"
WARM_CYCLES = 3

# The most times the wire's that a plan and a warm cycle may take.
TIME_TARGETS = {
    "lifetime": (1.1, 0.1),
    "eight-strategies": (1.2, 0.2),
    "eight-strategies-node-fit": (1.3, 0.3),
}
# The most megabytes, by the number of pods.
MEMORY_TARGETS = {15_000: 44, 150_000: 300}
LARGEST = max(MEMORY_TARGETS)
EVERY_RULE_TIMES, EVERY_RULE_MEGABYTES = 3, 400


def curl(lab: Lab, query: str) -> Command:
    """An agent named curl would get indented JSON, which is twice the bytes."""
    header = lab.dir / "header"
    header.write_text(f"Authorization: Bearer {lab.token}\n")
    options = ["--http1.1", "--fail", "--silent", "--noproxy", "*", "--user-agent", "bench"]
    return [
        "curl",
        *options,
        "--cacert",
        lab.ca,
        "--header",
        f"@{header}",
        f"{lab.server}/api/v1/pods{query}",
    ]


def ebbtide(lab: Lab, policy: str, *words: str) -> Command:
    return [EBBTIDE, *words, "--policy", POLICIES / f"{policy}.yaml", "--kubeconfig", lab.kubeconfig]


def warm_seconds(lab: Lab, policy: str) -> float:
    """The log has a line for each pod, so grep reads it, which costs less than Python would."""
    command = ebbtide(lab, policy, "run", "--dry-run", "--interval", "1s", "--log-format", "json")
    grep = ["grep", "--fixed-strings", f"--max-count={WARM_CYCLES}", '"event":"cycle"']
    with subprocess.Popen(command, stderr=subprocess.PIPE) as daemon:
        try:
            lines = subprocess.check_output(grep, stdin=daemon.stderr).splitlines()
        finally:
            daemon.kill()
    return median(float(json.loads(line)["seconds"]) for line in lines)


def measure_every_rule(lab: Lab, pods: int, cached: Command) -> None:
    """It is slow, so one run, sampled seldom, gives both its time and its memory."""
    wire, began = seconds(cached), time.monotonic()
    megabytes = peak_bytes(ebbtide(lab, "every-rule", "plan"), sample_seconds=0.2) / 1e6
    ours = time.monotonic() - began
    ratio = against(ours / wire, EVERY_RULE_TIMES if pods == LARGEST else None, 2)
    memory = against(megabytes, EVERY_RULE_MEGABYTES if pods == LARGEST else None, 0)
    row(f"{pods:,}", "`plan`, every-rule", f"{wire:.2f}", f"{ours:.2f}", ratio, memory)


def measure_cluster(lab: Lab, pods: int, runs: int, every_rule: bool) -> None:
    cached = curl(lab, "?resourceVersion=0")
    lab.wait_for("full cache", lambda: subprocess.call(cached, stdout=subprocess.DEVNULL) == 0, 600, 1)
    for policy, (target, warm_target) in TIME_TARGETS.items():
        plan = ebbtide(lab, policy, "plan")
        megabytes = peak_bytes(plan) / 1e6
        wire, ours = in_turn(cached, plan, runs)
        memory = against(megabytes, MEMORY_TARGETS.get(pods), 0)
        row(
            f"{pods:,}",
            f"`plan`, {policy}",
            f"{wire:.2f}",
            f"{ours:.2f}",
            against(ours / wire, target, 2),
            memory,
        )
        warm = warm_seconds(lab, policy)
        ratio = against(warm / wire, warm_target if pods == LARGEST else None, 2)
        row(f"{pods:,}", f"a warm cycle, {policy}", f"{wire:.2f}", f"{warm:.2f}", ratio, "")
    dry_run = ebbtide(lab, "lifetime", "run", "--dry-run")
    paged, ours = in_turn([PAGES, *curl(lab, "")], dry_run, 1)
    row(f"{pods:,}", "`run --dry-run`, lifetime", f"{paged:.2f}", f"{ours:.2f}", f"{ours / paged:.2f}", "")
    if every_rule:
        measure_every_rule(lab, pods, cached)
    measure_live(lab, pods, wire)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pods", nargs="*", type=int, default=list(MEMORY_TARGETS))
    options = parser.parse_args()
    head("Pods", "Work", "Wire, s", "ebbtide, s", "Times the wire (target)", "Peak MB (target)")
    for pods in options.pods:
        with Lab(usual(pods)) as lab:
            measure_cluster(lab, pods, 11 if pods < LARGEST else 3, pods == max(options.pods))


if __name__ == "__main__":
    main()
