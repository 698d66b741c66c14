#!/usr/bin/env python3
"""Measures how well `consolidate` packs ByteDance's cluster, and how long it plans a very large one."""

import argparse
import json
import tempfile
from pathlib import Path

import shapes
from measure import in_turn, output
from table import against, head, row

from support.cluster import write_list
from support.production import Production, policy
from support.program import EBBTIDE

# The per cent of the services that run, the headroom, and the least per cent of the bound to free.
LOADS = [(100, 0, 90), (70, 0, 98), (70, 10, 98), (50, 10, 98)]
MOVES_TARGET = 1.05

SHAPES = {"generated": shapes.usual, "tiled": shapes.tiled}
TIME_TARGET = 2
RUNS = 3


def plan_command(folder: Path, headroom: int) -> list[str | Path]:
    (folder / "policy.json").write_text(json.dumps(policy(headroom)))
    return [
        EBBTIDE,
        "plan",
        "--policy",
        folder / "policy.json",
        "--snapshot",
        folder / "cluster.json",
        "-o",
        "json",
    ]


def measure_quality(folder: Path) -> None:
    head(
        "Load",
        "Headroom",
        "Nodes emptied",
        "Cores",
        "Of the bound (target)",
        "Moves",
        "Times the fewest (target)",
        "Stacked",
    )
    for load, headroom, target in LOADS:
        cluster = Production(load)
        with (folder / "cluster.json").open("w") as out:
            write_list(cluster.objects(), out)
        plan = json.loads(output(plan_command(folder, headroom)))
        packing = cluster.judge(plan["evictions"], headroom)
        verdict = "" if packing.percent_of_bound >= target else "misses "
        row(
            f"{load}%",
            f"{headroom}%",
            packing.nodes,
            f"{packing.cores:,.0f}",
            f"{packing.percent_of_bound:.1f}% ({verdict}{target}%)",
            packing.moves,
            against(packing.moves / max(packing.fewest_moves, 1), MOVES_TARGET, 3),
            len(packing.stacked),
        )


def measure_time(folder: Path, names: list[str], pods: int) -> None:
    head("Cluster", "Pods", "Cordons", "Moves", "Reading, s", "Planning too, s", "Times (target)")
    for name in names:
        shapes.write(folder / "cluster.json", SHAPES[name], pods)
        command = plan_command(folder, 10)
        plan = json.loads(output(command))
        reading, planning = in_turn(
            [EBBTIDE, "eval", "false", "--snapshot", folder / "cluster.json"], command, RUNS
        )
        counts = (f"{count:,}" for count in (pods, len(plan["cordons"]), len(plan["evictions"])))
        row(name, *counts, f"{reading:.2f}", f"{planning:.2f}", against(planning / reading, TIME_TARGET, 2))


def main() -> None:
    parts = ["quality", *SHAPES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--pods", type=int, default=150_000)
    options = parser.parse_args()
    names = [name for name in SHAPES if options.only in (None, name)]
    with tempfile.TemporaryDirectory() as folder:
        if options.only in (None, "quality"):
            measure_quality(Path(folder))
        if names:
            measure_time(Path(folder), names, options.pods)


if __name__ == "__main__":
    main()
