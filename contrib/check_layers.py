#!/usr/bin/env python3
"""check_layers.py ENGINE: a layer includes only those before it, each library belongs to one layer, and the
files that comments name exist."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "base",
    "cluster",
    "placement",
    "script",
    "policy",
    "state",
    "plan",
    "kube",
    "moves",
    "model",
    "simulation",
    "inspect",
    "observe",
    "daemon",
    "report",
    "cli",
]
LIBRARIES = {
    r"(.*/)?(lua|lauxlib|lualib|luaconf)\.h": "script",
    r"curl/.*": "kube",
    r"microhttpd\.h|gnutls/.*": "daemon",
    r"(cjson/)?cJSON\w*\.h|yaml\.h|zlib\.h": "base",
}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL)
# Any C file, and other files by their path from the root. A bare "rule.lua" is an example.
FILE_NAME = re.compile(r"(?<![\w/.<-])([\w/]+\.[ch]|(?:config|contrib|docs|lua|spec)/[\w/-]+\.\w+)\b(?!\.\w)")


def includes(path: Path) -> Iterator[tuple[int, bool, str]]:
    """The line, whether the header is ours, and the header."""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if found := INCLUDE.match(line):
            yield number, found[1] == '"', found[2]


def library_owner(engine: Path, header: str, ours: bool, seen: frozenset[str] = frozenset()) -> set[str]:
    """The layers that own the libraries which this header brings in, itself or through others."""
    if not ours:
        return {layer for pattern, layer in LIBRARIES.items() if re.fullmatch(pattern, header)}
    if header in seen or not (engine / header).exists():
        return set()
    return {
        owner
        for _, inner_is_ours, inner in includes(engine / header)
        for owner in library_owner(engine, inner, inner_is_ours, seen | {header})
    }


def include_fault(engine: Path, layer: str, header: str, ours: bool) -> str | None:
    used = header.split("/", maxsplit=1)[0]
    if ours and used not in LAYERS:
        return f'include "{header}" as "LAYER/NAME.h"'
    if ours and LAYERS.index(used) > LAYERS.index(layer):
        return f"{layer} may not use {used}, which comes after it"
    if owners := library_owner(engine, header, ours) - {layer}:
        return f"{header} brings in a library that only {min(owners)} may use"
    return None


def missing_files(engine: Path, path: Path) -> Iterator[tuple[int, str]]:
    """The line and the name of each file that a comment names, and that does not exist."""
    text = path.read_text(encoding="utf-8")
    comments = (found for found in COMMENT_OR_LITERAL.finditer(text) if found[0].startswith("/*"))
    for comment in comments:
        for name in FILE_NAME.finditer(text, *comment.span()):
            if not any((folder / name[0]).exists() for folder in (path.parent, engine, engine.parent)):
                yield text.count("\n", 0, name.start()) + 1, name[0]


def faults(engine: Path) -> Iterator[str]:
    for path in sorted(engine.rglob("*.[ch]")):
        layer = path.relative_to(engine).parts[0]
        if layer not in LAYERS:
            yield f"{path}: is in none of the layers {', '.join(LAYERS)}"
            continue
        for number, ours, header in includes(path):
            if fault := include_fault(engine, layer, header, ours):
                yield f"{path}:{number}: {fault}"
        for number, name in missing_files(engine, path):
            yield f"{path}:{number}: there is no file {name}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
