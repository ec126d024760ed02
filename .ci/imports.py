#!/usr/bin/env python3
"""Fails if the imports among the files and folders of any folder of `src` form a cycle.

A folder's `mod.rs` is one of its files. Tests are left out.
"""

import graphlib
import os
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
    """The paths that a module names, from its crate's root."""
    code = re.sub(r"//.*|pub\(in .*?\)", "", re.split(r"#\[cfg\(test\)\]\nmod \w+ \{", text)[0])
    starts = "|".join(["crate", "super", "self", *re.findall(r"\bmod (\w+);", code)])
    for tree in re.findall(rf"(?<![\w:])(?:{starts})::(?:\w+::)*(?:\{{[^;]*\}}|\w+)", code):
        for path in paths(re.sub(r"\s", "", tree)):
            names = path.split("::")
            start = () if names[0] == "crate" else module[: -names.count("super") or None]
            yield start + tuple(name for name in names if name not in ("crate", "super", "self"))


def check(root: Path, files: list[Path]) -> None:
    texts: dict[Module, str] = {}
    for file in files:
        parts = file.relative_to(root).with_suffix("").parts
        if {"tests", "testing"}.isdisjoint(parts):
            texts[parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts] = file.read_text()
    graph: dict[Module, set[Module]] = defaultdict(set)
    for module, text in texts.items():
        for used in imports(module, text):
            while used not in texts:
                used = used[:-1]
            depth = len(os.path.commonprefix([module, used])) + 1
            if used != module:
                graph[(*module, "mod")[:depth]].add((*used, "mod")[:depth])
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        sys.exit("imports form a cycle: " + " <- ".join("::".join(module) for module in error.args[1]))


sources = sorted(Path("src").rglob("*.rs"))
check(COMMAND, [file for file in sources if COMMAND in file.parents])
check(Path("src"), [file for file in sources if COMMAND not in file.parents])
