#!/usr/bin/env python3
"""Times how long Chromium takes to open the page of a large plan, and to answer a click and a search."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measure import POLICIES
from table import against, head, row

from support.browser import DRAWN, Browser
from support.cluster import Cluster, write_list
from support.program import EBBTIDE

RUNS = 5
NODES, PODS = 5000, 60000
TARGET = 2


def write_page(folder: Path) -> Path:
    snapshot, page = folder / "cluster.json", folder / "plan.html"
    with snapshot.open("w", encoding="utf-8") as out:
        write_list(Cluster(NODES, PODS).objects(), out)
    with page.open("wb") as html:
        plan = ["plan", "--policy", f"{POLICIES}/lifetime.yaml", "--snapshot", str(snapshot), "-o", "html"]
        subprocess.run([EBBTIDE, *plan], stdout=html, check=True)
    return page


def seconds(browser: Browser, act: Callable[[], object]) -> float:
    began = time.monotonic()
    act()
    browser.evaluate(DRAWN)
    return time.monotonic() - began


def visit(page: Path) -> list[float]:
    browser = Browser()
    try:
        return [
            seconds(browser, lambda: browser.open(page)),
            seconds(browser, lambda: browser.click(".tile")),
            seconds(browser, lambda: browser.type("#held input", "team-1")),
        ]
    finally:
        browser.close()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        page = write_page(Path(folder))
        rows, megabytes = page.read_text(encoding="utf-8").count('"rule":'), page.stat().st_size / 1e6
        visits = [visit(page) for _ in range(RUNS)]
    opens, selects, searches = (statistics.median(times) for times in zip(*visits, strict=True))
    head("Nodes", "Rows", "MB", "Seconds to open (target)", "To select a node", "To search")
    cells = against(opens, TARGET, 2), f"{selects:.2f}", f"{searches:.2f}"
    row(f"{NODES:,}", f"{rows:,}", f"{megabytes:.0f}", *cells)


if __name__ == "__main__":
    main()
