#!/usr/bin/env python3
"""check_circles.py OBJECT...: no file uses another that uses it in turn, directly or through others."""

import subprocess
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

# For each object, the others that it uses, and the symbols that it takes from each.
Uses = dict[str, dict[str, list[str]]]


def symbols(path: str, choice: str) -> list[str]:
    command = ["nm", "--extern-only", "--just-symbols", choice, path]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()


def read_uses(objects: list[str]) -> Uses:
    homes = {symbol: path for path in objects for symbol in symbols(path, "--defined-only")}
    uses: Uses = {path: {} for path in objects}
    for path in objects:
        for symbol in symbols(path, "--undefined-only"):
            if symbol in homes:
                uses[path].setdefault(homes[symbol], []).append(symbol)
    return uses


def find_circle(uses: Uses) -> list[str]:
    """Each object uses the next, and the last is the first again. It is empty if there is no circle."""
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def faults(uses: Uses) -> Iterator[str]:
    while circle := find_circle(uses):
        yield "these files call each other in a circle; move what they share into a file below them:"
        for user, used in pairwise(circle):
            yield f"  {user} uses {', '.join(uses[user].pop(used))} of {used}"


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    sys.exit("\n".join(faults(read_uses(sys.argv[1:]))) or 0)
