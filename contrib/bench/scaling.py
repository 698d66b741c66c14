#!/usr/bin/env python3
"""Times plans of snapshot files against plans of ten times the size, by processor time."""

import json
import resource
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import median

import shapes
from measure import POLICIES, Command, output
from table import against, head, row

from support import objects
from support.program import EBBTIDE, ROOT

TARGET = 12
PODS = 3000
ENTRIES = 300
# The large plan is long enough to be measured once.
SMALL_RUNS = 3

EIGHT = "eight-strategies-node-fit"
PARAMETERS = {
    "high-node-utilization": {"thresholds": {"cpu": 40, "memory": 40}},
    "low-node-utilization": {
        "thresholds": {"cpu": 30, "memory": 30},
        "target_thresholds": {"cpu": 50, "memory": 50},
    },
    "node-affinity": {"preferred": True},
    "pod-lifetime": {"max_age": "1d"},
    "too-many-restarts": {"threshold": 1},
    "topology-spread": {"soft": True},
}


def processor_seconds(command: Command) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(cluster: str, policy: str, size: str, small: Command, large: Command) -> None:
    few = median(processor_seconds([EBBTIDE, "plan", *small]) for _ in range(SMALL_RUNS))
    many = processor_seconds([EBBTIDE, "plan", *large])
    row(cluster, policy, size, f"{few:.2f}", f"{many:.2f}", against(many / few, TARGET, 1))


@cache
def snapshot(folder: Path, shape: shapes.Shape, pods: int, suffix: str = ".json") -> Command:
    path = folder / f"{shape.__name__}-{pods}{suffix}"
    shapes.write(path, shape, pods)
    return ["--snapshot", path]


def written(path: Path, *entries: dict[str, object], steer: bool = True) -> Command:
    path.write_text(json.dumps(objects.policy(*entries, steer=steer)))
    return ["--policy", path]


def entry_for(rule: str) -> dict[str, object]:
    return {"use": rule, "with": PARAMETERS.get(rule, {})}


def cases(folder: Path) -> Iterator[tuple[str, shapes.Shape, int, str, str, Command]]:
    """The cluster's name, shape, pods and format, and the policy's name and flags."""

    def alone(rule: str) -> tuple[str, Command]:
        return f"`{rule}`", written(folder / f"{rule}.json", entry_for(rule))

    def unsteered(rule: str) -> tuple[str, Command]:
        return f"`{rule}`, without steering", written(folder / f"{rule}.json", entry_for(rule), steer=False)

    for rule in json.loads(output([EBBTIDE, "rules", "-o", "json"])):
        if rule["kind"] != "protect":
            yield "Usual", shapes.usual, PODS, ".json", *alone(rule["name"])
    for profile in sorted(path.stem for path in (ROOT / "config").glob("*.yaml")):
        yield "Usual", shapes.usual, PODS, ".json", f"Profile `{profile}`", ["--profile", profile]
    eight: tuple[str, Command] = (EIGHT, ["--policy", POLICIES / f"{EIGHT}.yaml"])
    yield "Usual", shapes.usual, PODS, ".json", *eight
    yield "Usual", shapes.usual, PODS, ".json", *unsteered("low-node-utilization")
    for rule in ("duplicates", "even-spread", "low-node-utilization", "topology-spread"):
        yield "With ReplicaSets", shapes.with_replica_sets, PODS, ".json", *alone(rule)
    yield "Usual, as YAML", shapes.usual, 600, ".yaml", *eight
    yield "One namespace", shapes.one_namespace, PODS, ".json", *eight
    yield "One workload", shapes.one_workload, 1000, ".json", *eight
    for rule in ("duplicates", "even-spread", "topology-spread"):
        yield "One workload", shapes.one_workload, 1000, ".json", *alone(rule)
    yield "Half empty", shapes.half_empty, 500, ".json", *unsteered("duplicates")


def main() -> None:
    head("Cluster", "Policy", "Size", "Seconds", "At ten times the size", "Times (target)")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for cluster, shape, pods, suffix, policy, flags in cases(folder):
            small, large = ([*flags, *snapshot(folder, shape, size, suffix)] for size in (pods, 10 * pods))
            compare(cluster, policy, f"{pods:,} pods", small, large)

        def with_entries(count: int) -> Command:
            entries = (entry_for("pod-lifetime") | {"name": f"e{index}"} for index in range(count))
            policy = written(folder / f"entries-{count}.json", *entries)
            return [*policy, *snapshot(folder, shapes.one_workload, shapes.PODS_ON_A_NODE)]

        few, many = with_entries(ENTRIES), with_entries(10 * ENTRIES)
        compare("One node", "`pod-lifetime`, many times", f"{ENTRIES} entries", few, many)


if __name__ == "__main__":
    main()
