#!/usr/bin/env python3
"""Fails if the imports among the files and folders of any folder of `src` form a cycle.

A folder's `mod.rs` stands above its files: they may use what it defines, as when one adds
methods to its type. Tests are left out.
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]
COMMAND = Path("src/bin/nqueens")


def paths(tree: str) -> Iterator[str]:
    """The paths that a `use` tree stands for."""
    inner = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if inner is None:
        yield from tree.split(",")
    else:
        flat = ",".join(inner[1] + name for name in inner[2].split(",") if name)
        yield from paths(tree[: inner.start()] + flat + tree[inner.end() :])


def imports(module: Module, text: str) -> Iterator[Module]:
    code = re.sub(r"//.*", "", re.split(r"#\[cfg\(test\)\]\nmod \w+ \{", text)[0])
    for tree in re.findall(r"\b(?:crate|super)::(?:\w+::)*(?:\{[^;]*\}|\w+)", code):
        for path in paths(re.sub(r"\s", "", tree)):
            names = path.split("::")
            start = () if names[0] == "crate" else module[: -names.count("super") or None]
            yield start + tuple(name for name in names if name not in ("crate", "super"))


def check(root: Path, files: list[Path]) -> None:
    graph: dict[Module, set[Module]] = defaultdict(set)
    for file in files:
        parts = file.relative_to(root).with_suffix("").parts
        module = parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts
        if {"tests", "testing"}.isdisjoint(module):
            for used in imports(module, file.read_text()):
                depth = next((i + 1 for i, (a, b) in enumerate(zip(module, used, strict=False)) if a != b), None)
                graph[module[:depth]].update([used[:depth]] if depth else [])
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        sys.exit("imports form a cycle: " + " <- ".join("::".join(module) for module in error.args[1]))


sources = sorted(Path("src").rglob("*.rs"))
check(COMMAND, [file for file in sources if COMMAND in file.parents])
check(Path("src"), [file for file in sources if COMMAND not in file.parents])
