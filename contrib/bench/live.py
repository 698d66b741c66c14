"""The processor time of a run that plans again, and of a daemon between cycles, on a real API server.

It changes the cluster, so whatever else is measured there comes first.
"""

import contextlib
import itertools
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import POLICIES
from table import against, row

from support.lab import Lab
from support.program import EBBTIDE

REPLANS = 10
REPLAN_TARGET = 0.05  # times the wire, at the most pods
CHANGES_A_SECOND = 50
IDLE_SECONDS = 20
IDLE_TARGET = 5  # per cent of a core
MOST_PODS = 150_000
MOST_CONSOLIDATED_PODS = 15_000  # the first cycle plans it, which takes long beyond that


class Run:
    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self.process, self.log = process, log

    def stat(self) -> list[str]:
        """The fields of proc_pid_stat(5), from the third."""
        if self.process.poll() is not None:
            raise SystemExit(f"ebbtide ended too soon:\n{self.log.read_text()[-2000:]}")
        return Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()

    def seconds(self) -> float:
        """Of processor time, with that of the planners that have ended."""
        return sum(map(int, self.stat()[11:15])) / os.sysconf("SC_CLK_TCK")

    def planners_faults(self) -> str:
        """It changes whenever a planner ends."""
        return self.stat()[8]

    def lines_with(self, words: str) -> list[str]:
        self.stat()
        return [line for line in self.log.read_text().splitlines() if words in line]


@contextlib.contextmanager
def running(lab: Lab, policy: str, *flags: str) -> Iterator[Run]:
    log = lab.dir / "ebbtide.log"
    files = ["--policy", str(POLICIES / f"{policy}.yaml"), "--kubeconfig", str(lab.kubeconfig)]
    with (
        log.open("w") as out,
        subprocess.Popen([EBBTIDE, "run", *files, *flags], stdout=subprocess.DEVNULL, stderr=out) as process,
    ):
        try:
            yield Run(process, log)
        finally:
            process.kill()


def touch(lab: Lab, pod: dict[str, Any]) -> None:
    pod["metadata"].setdefault("annotations", {})["example.com/touched"] = str(time.monotonic())
    lab.seed([{**pod, "apiVersion": "v1", "kind": "Pod"}])


def idle_percent(lab: Lab, policy: str) -> float:
    pods = lab.items(f"/api/v1/pods?limit={CHANGES_A_SECOND * IDLE_SECONDS}")
    with running(lab, policy, "--interval", "1h") as daemon:
        lab.wait_for("the first cycle", lambda: daemon.lines_with("cycle 1 took"), 600, 1)
        time.sleep(1)
        began, before = time.monotonic(), daemon.seconds()
        for count, pod in zip(range(CHANGES_A_SECOND * IDLE_SECONDS), itertools.cycle(pods)):
            time.sleep(max(0, began + count / CHANGES_A_SECOND - time.monotonic()))
            touch(lab, pod)
        return 100 * (daemon.seconds() - before) / (time.monotonic() - began)


def holding_percent(lab: Lab) -> float:
    node: dict[str, Any] = {**lab.items("/api/v1/nodes?limit=1")[0], "apiVersion": "v1", "kind": "Node"}
    node["metadata"] = {"name": "spare", "annotations": {"ebbtide/cordoned-by": "consolidate"}}
    node["spec"] = {"unschedulable": True}
    lab.seed([node])
    percent = idle_percent(lab, "holding")
    if not lab.api("GET", "/api/v1/nodes/spare")[1]["spec"].get("unschedulable"):
        raise SystemExit("the daemon did not hold the node")
    lab.api("DELETE", "/api/v1/nodes/spare")
    return percent


def replan_seconds(lab: Lab) -> float:
    """No replacement comes, so the run waits, and plans again after each change beside an evicted pod.

    That includes its refresh of the snapshot and its review of the state.
    """
    with running(lab, "lifetime-20") as run:
        lab.wait_for("the run's wait", lambda: run.lines_with("waiting"), 600, 1)
        time.sleep(5)
        namespace = run.lines_with(": evicted ")[0].partition(": evicted ")[2].partition("/")[0]
        pod = lab.items(f"/api/v1/namespaces/{namespace}/pods?limit=1")[0]
        before = run.seconds()
        for _ in range(REPLANS):
            faults = run.planners_faults()
            touch(lab, pod)
            lab.wait_for("another plan", lambda faults=faults: run.planners_faults() != faults)
        return (run.seconds() - before) / REPLANS


def measure_live(lab: Lab, pods: int, wire: float) -> None:
    """Adds rows to the table of wire.py."""
    daemon = f"a daemon between cycles, with {CHANGES_A_SECOND} pod changes a second"
    percents = {daemon: idle_percent(lab, "idle")}
    if pods <= MOST_CONSOLIDATED_PODS:
        percents["the same, while it holds a node cordoned"] = holding_percent(lab)
    for work, percent in percents.items():
        row(f"{pods:,}", f"{work}, in % of a core", "", against(percent, IDLE_TARGET, 1), "", "")
    ours = replan_seconds(lab)
    ratio = against(ours / wire, REPLAN_TARGET if pods == MOST_PODS else None, 3)
    row(f"{pods:,}", "planning again in a run of 20, processor time", f"{wire:.2f}", f"{ours:.2f}", ratio, "")
