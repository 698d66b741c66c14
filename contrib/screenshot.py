#!/usr/bin/env python3
"""screenshot.py FILE.png: the README's picture, which is the page of a week on a small, lopsided cluster."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from support import objects
from support.browser import Browser
from support.cluster import ZONE
from support.program import EBBTIDE

NODES = [f"{zone}{number}" for zone in "abc" for number in range(1, 5)]
CROWDED = ["a1", "b1", "a2", "c1", "b2", "a1", "c2", "b1"]
REPLICAS = {"web": 12, "checkout": 8, "search": 8, "mailer": 5}
POLICY = objects.policy(
    {"use": "pod-lifetime", "with": {"max_age": "5d"}, "limits": {"total": 3}},
    {"use": "even-spread"},
)


def cluster() -> list[dict[str, Any]]:
    items = [objects.node(name, {ZONE: f"zone-{name[0]}"}, cpu="8", memory="32Gi") for name in NODES]
    for days, (name, replicas) in enumerate(REPLICAS.items()):
        owner = objects.replica_set(name, "shop", replicas, cpu="800m", memory="2Gi")
        items += objects.with_pods(owner, CROWDED[days:] + CROWDED[:days], age=(days + 1) * objects.DAY // 2)
    return [objects.namespace("shop"), *items]


def write_page(folder: Path) -> Path:
    (folder / "cluster.json").write_text(json.dumps(objects.listing(cluster())), encoding="utf-8")
    (folder / "policy.json").write_text(json.dumps(POLICY), encoding="utf-8")
    simulate = ["simulate", "--policy=policy.json", "--snapshot=cluster.json", f"--now={objects.ago(0)}"]
    with (folder / "week.html").open("wb") as page:
        subprocess.run([EBBTIDE, *simulate, "-o", "html"], cwd=folder, stdout=page, check=True)
    return folder / "week.html"


def main(picture: Path) -> None:
    browser = Browser()
    try:
        with tempfile.TemporaryDirectory() as folder:
            browser.open(write_page(Path(folder)), width=1100)
        (bottom,) = browser.each("#nodes", "Math.round(it.getBoundingClientRect().bottom)")
        picture.write_bytes(browser.screenshot(bottom + 30))
    finally:
        browser.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
