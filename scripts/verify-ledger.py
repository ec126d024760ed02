#!/usr/bin/env python3
"""Checks the ledgers of one job from docs/ledger.md alone, sharing no code with nqueens.

It verifies checksums, the number of units, their shards and their coverage, and prints the total and the SHA-256.
The records of a run that failed its own audit are left out.
Recounts visit every solution, so they suit boards up to about n = 14.
Exit codes: 0 all is well, 1 a check failed, 2 bad input, 3 units are missing.
"""

import argparse
import hashlib
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from math import prod
from pathlib import Path
from typing import NoReturn

Square = tuple[int, int]
Squares = frozenset[Square]
Lines = tuple[int, int]  # A set of lines, as (E, O).
Unit = Callable[[], int]  # Calling a unit counts it.


def fail(code: int, cause: str) -> NoReturn:
    print(cause, file=sys.stderr)
    sys.exit(code)


@dataclass
class Stint:
    """The lines of one ledger from a `run` line or a header to the next."""

    path: Path
    shard: str
    deal: str
    # The fields of its `run` line, if it has one.
    note: dict[str, str] | None = None
    # In a merged ledger: how many units it states that the run recorded, and how many repeats were left out.
    stated: int | None = None
    repeated: int = 0
    findings: list[dict[str, str]] = field(default_factory=list)
    # Each record's line, first unit and counts.
    records: list[tuple[int, int, list[int]]] = field(default_factory=list)


Part = list[Stint]  # The stints under one header. The first has no note.


def valid_lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line. One that was cut short is left out, and damage is a failure."""
    lines = path.read_text("utf-8", "replace").split("\n")
    for number, line in enumerate(lines, 1):
        pieces = [piece.strip(" \t\r\0\ufeff") for piece in re.split("(?=nqueens-ledger )", line)]
        for index, piece in enumerate(pieces, 1):
            text, _, checksum = piece.rpartition(" ")
            if checksum == f"{zlib.crc32(text.encode()):08x}":
                yield number, text.split(" ")
            elif piece and index == len(pieces) and number < len(lines) and not piece.endswith("(cut short)"):
                fail(1, f"{path} line {number}: wrong checksum")


def read(paths: list[Path]) -> tuple[dict[str, str], list[Part]]:
    """The job's header fields, and the parts of all files."""
    job: dict[str, str] = {}
    parts: list[Part] = []
    for path in paths:
        part: Part = []
        for number, words in valid_lines(path):
            fields = dict(word.split("=", 1) for word in words if "=" in word)
            if words[0] == "nqueens-ledger":
                part = [Stint(path, fields.pop("shard"), fields.pop("deal", "rings"))]
                if words[1] != "1" or fields != (job or fields):
                    fail(2, f"{path} line {number}: another job, or another format")
                job = fields
                parts.append(part)
            elif not part:
                continue
            elif words[0] == "run":
                if "id" in fields and fields["id"] in ids(part):
                    fail(1, f"{path} line {number}: this run is noted twice, so a header is missing")
                part.append(Stint(path, part[0].shard, part[0].deal, fields))
            elif words[0] == "wall" and "recorded" in fields:
                if part[-1].stated is not None or any(stint.records for stint in part):
                    fail(1, f"{path} line {number}: the run line before this is missing")
                part[-1].stated = int(fields["recorded"])
            elif words[0] == "wall" and "repeated" in fields:
                part[-1].repeated = int(fields["repeated"])
            elif words[0] == "fault":
                if part[-1].stated is not None and part[-1].records:
                    fail(1, f"{path} line {number}: the run line before this is missing")
                part[-1].findings.append(fields)
            elif words[0] == "done":
                part[-1].records.append((number, int(words[1]), [int(word) for word in words[3:]]))
    return (job, parts) if job else fail(2, "there is no ledger header")


def ids(stints: list[Stint]) -> set[str]:
    return {stint.note["id"] for stint in stints if stint.note and "id" in stint.note}


def units_of(stint: Stint) -> list[int]:
    return [first + i for _, first, recorded in stint.records for i in range(len(recorded))]


def is_cleared(part: Part, place: int, finding: dict[str, str], parts: list[Part], owns: Callable[[Stint, int], bool]) -> bool:
    """Whether it is certain that a stint holds no record of the run that a finding names."""
    stint, failed, unit = part[place], set(finding["runs"].split(",")), int(finding["unit"])

    def knows(other: Stint) -> bool:
        return other.note is not None and failed <= set(other.note.get("knows", "").split(","))

    follows = any(finding in earlier.findings for earlier in part[:place])
    if stint.stated is not None:
        with_work = [other for other in part[: place + 1] if other.stated]
        is_accounted = sum(other.stated or 0 for other in with_work) == len(units_of(stint)) + stint.repeated
        return follows or finding in stint.findings or (is_accounted and all(other.note for other in with_work) and not ids(with_work) & failed)
    if stint.note is None or ids([stint]) & failed:
        return False
    later = [other for other in part[place + 1 :] if ids([other]) & failed]
    is_earlier = failed <= ids(later) and set(units_of(stint)).isdisjoint(it for other in later for it in units_of(other))
    if follows or knows(stint) or is_earlier:
        return True

    def is_home(other: Part) -> bool:
        own = [it for it in other if it.stated is None]
        return owns(other[0], unit) and (bool(ids(own) & failed) or any(finding in it.findings and not knows(it) for it in own))

    def differs(home: Part) -> bool:
        first_runs = [it[1].note for it in (home, part) if len(it) > 1 and not it[0].records]
        return (home[0].shard, home[0].deal) != (stint.shard, stint.deal) or (len(first_runs) == 2 and first_runs[0] != first_runs[1])

    homes = list(filter(is_home, parts))
    is_other = not owns(stint, unit) or (bool(homes) and all(map(differs, homes)))
    return is_other and all(owns(stint, own) for own in units_of(stint))


def counts_of(stints: list[Stint]) -> dict[int, int]:
    """The count of each recorded unit."""
    counts: dict[int, int] = {}
    for stint in stints:
        for number, first, recorded in stint.records:
            for unit, count in enumerate(recorded, first):
                if counts.setdefault(unit, count) != count:
                    fail(1, f"{stint.path} line {number}: unit {unit} disagrees with another record")
    return counts


def squares(names: str, n: int) -> list[Square]:
    def file(letters: str) -> int:
        return 26 * file(letters[:-1]) + ord(letters[-1]) - ord("a") + 1 if letters else 0

    return [(n - int(rank), file(letters) - 1) for letters, rank in re.findall(r"([a-z]+)(\d+)", names)]


def attacks(a: Square, b: Square) -> bool:
    return a != b and (a[0] == b[0] or a[1] == b[1] or abs(a[0] - b[0]) == abs(a[1] - b[1]))


def lines_of(n: int, board: Squares) -> list[list[Square]]:
    """The open squares of each row, then of each column."""
    return [sorted(square for square in board if square[way] == line) for way in (0, 1) for line in range(n)]


def settle(n: int, board: Squares, queens: list[Square]) -> Squares:
    """The open squares once these queens, and all that they force, have been placed."""
    while True:
        board = frozenset(square for square in board if not any(attacks(square, queen) for queen in queens))
        lines = lines_of(n, board)
        if not all(lines):
            return frozenset()
        queens = [line[0] for line in lines if len(line) == 1 and any(attacks(line[0], s) for s in board)]
        if not queens:
            return board


def placements(rows: list[list[Square]]) -> Iterator[tuple[Square, ...]]:
    """Every way to choose a square of each row so that none attacks another, in order."""
    if not rows:
        yield ()
    for queen in rows[0] if rows else []:
        rest = [[square for square in row if not attacks(square, queen)] for row in rows[1:]]
        if all(rest):
            yield from ((queen, *others) for others in placements(rest))


def count(n: int, board: Squares, queens: tuple[Square, ...] = (), weight: int = 1) -> int:
    rows = lines_of(n, settle(n, board, list(queens)))[:n]
    return weight * sum(1 for _ in placements(sorted(rows, key=len)))


def backtrack_units(n: int, board: Squares, depth: int, symmetry: bool) -> Iterator[Unit]:
    for queens in placements([row for row in lines_of(n, board)[:n] if len(row) != 1][:depth]):
        mirror = tuple((row, n - 1 - column) for row, column in queens)
        if not symmetry or queens <= mirror:
            yield partial(count, n, board, queens, 2 if symmetry and queens < mirror else 1)


def sparse_units(n: int, board: Squares, depth: int) -> Iterator[Unit]:
    lines = lines_of(n, board)
    free = [line for line in lines if len(line) > 1]

    def score(line: list[Square]) -> int:
        def weight(square: Square) -> int:
            return sum(max(64 >> len(lines[index]), 1) for index in (square[0], n + square[1]))

        return prod(sum(weight(s) for s in board if attacks(s, queen)) for queen in line) if len(line) <= 4 else 0

    if depth > 0 and free:
        for queen in min(free, key=lambda line: (len(line), -score(line))):
            yield from sparse_units(n, settle(n, board, [queen]), depth - 1)
    elif board or n == 0:
        yield partial(count, n, board)


class ColorSplit:
    """Row sets and column sets on a board of one size."""

    def __init__(self, n: int) -> None:
        self.n, self.widths, self.is_even = n, ((n + 1) // 2, n // 2), n % 2 == 0
        self.key_of = cache(self.least_relative)

    def rotated(self, number: int, half: int) -> int:
        width = self.widths[half]
        return (number << 1 | number >> max(width - 1, 0)) % (1 << width)

    def reversed(self, number: int, half: int) -> int:
        return sum((number >> i & 1) << (self.widths[half] - 1 - i) for i in range(self.widths[half]))

    def turned(self, lines: Lines) -> Lines:
        even, odd = lines
        return (self.rotated(odd, 1), even) if self.is_even else (self.rotated(even, 0), self.rotated(odd, 1))

    def images(self, lines: Lines) -> set[Lines]:
        even, odd = self.reversed(lines[0], 0), self.reversed(lines[1], 1)
        full = (1 << self.widths[0]) - 1
        if not self.is_even:
            return {lines, (even, odd)}
        return {lines, (odd, even), (lines[0] ^ full, lines[1] ^ full), (odd ^ full, even ^ full)}

    def least_relative(self, number: int) -> tuple[int, int]:
        relatives = []
        for _ in range(max(self.widths[0], 1)):
            number = self.rotated(number, 0)
            relatives += [number, self.reversed(number, 0)]
        relatives += [relative ^ (1 << self.widths[0]) - 1 for relative in relatives if self.is_even]
        return min((relative.bit_count(), relative) for relative in relatives)

    def key(self, lines: Lines) -> tuple[int, int]:
        return min(self.key_of(lines[0]), self.key_of(lines[1])) if self.is_even else self.key_of(lines[0])

    def halves(self, half: int, size: int) -> list[int]:
        return [number for number in range(1 << self.widths[half]) if number.bit_count() == size]

    def count(self, board: Squares, rows: Lines, weight: int, is_empty: bool) -> int:
        """The solutions whose dark queens stand in exactly `rows`."""
        colored = frozenset((r, c) for r, c in board if rows[r % 2] >> r // 2 & 1 != (r + c) % 2)
        total = 0
        for queens in placements(lines_of(self.n, colored)[: self.n]) if weight else []:
            even, odd = (sum(1 << c // 2 for r, c in queens if r % 2 == c % 2 == half) for half in (0, 1))
            own, other = self.key(rows), self.key((even, odd))
            total += (own < other) + (own <= other) if is_empty else 1
        return weight * total

    def rings(self) -> Iterator[list[list[Lines]]]:
        """For each E that has seeds, their rings."""
        length = max(self.n, 1) if self.is_even else self.widths[0] * max(self.widths[1], 1)
        for size in range(self.n % 2, self.widths[0] + 1):
            odds = self.halves(1, size - self.n % 2)
            seen: set[Lines] = set()
            for even in (even for even in self.halves(0, size) if self.key_of(even) == (size, even)):
                rings = {}
                for odd in (odd for odd in odds if (even, odd) not in seen):
                    ring = [self.turned(self.turned((even, odd)))]
                    while len(ring) < length:
                        ring.append(self.turned(ring[-1]))
                    seen.update(*map(self.images, ring))
                    rings[odd] = ring
                yield [rings[odd] for odd in sorted(rings, key=lambda odd: (self.key_of(odd) if self.is_even else (), odd))]

    def empty_units(self, board: Squares) -> Iterator[Unit]:
        for ring in (ring for rings in self.rings() for ring in rings):
            for j, rows in enumerate(ring):
                weight = 0 if self.images(rows) & set(ring[:j]) else len(self.images(rows))
                yield partial(self.count, board, rows, weight, True)

    def blocks(self) -> tuple[int, dict[int, int]]:
        """The units in a lap, and the number of each lap's block."""
        length, most = self.n if self.is_even else self.widths[0], 128 << min((self.n - 25) // 2, 2)
        block_of: dict[int, int] = {}
        first = 0
        for rings in self.rings():
            odds = [odd for ring in rings for _, odd in ring[::length]]
            laps = [lap for _, lap in sorted((odd, lap) for lap, odd in enumerate(odds, len(block_of)))]
            parts = -(-len(laps) // most)
            for part in range(parts):
                block_of.update(dict.fromkeys(laps[len(laps) * part // parts : len(laps) * (part + 1) // parts], first + part))
            first += parts
        return length, block_of

    def constrained_units(self, board: Squares, sign: int) -> Iterator[Unit]:
        colors = {(r, (r + c) % 2) for r, c in board}

        def allowed(half: int, size: int) -> list[int]:
            rows = range(self.widths[half])
            return [s for s in self.halves(half, size) if all((2 * i + half, 1 - (s >> i & 1)) in colors for i in rows)]

        for size in range(self.n % 2, self.widths[0] + 1):
            evens, odds = allowed(0, size), allowed(1, size - self.n % 2)
            for group in (evens[first : first + 8] for first in range(0, len(evens), 8)):
                yield from (partial(self.count, board, (even, odd), sign, False) for odd in odds for even in group)


def units(job: dict[str, str]) -> Iterator[Unit]:
    n = int(job["n"])
    queens, blocked = squares(job["queens"], n), squares(job["blocked"], n)
    whole = frozenset((row, column) for row in range(n) for column in range(n))
    board = settle(n, whole - set(blocked), queens)
    if job["algorithm"] == "backtrack":
        yield from backtrack_units(n, board, int(job["split-rows"]), job["symmetry"] == "yes")
    elif job["algorithm"] == "sparse":
        yield from sparse_units(n, board, int(job["split-rows"]))
    elif queens or len(blocked) > 5:
        yield from ColorSplit(n).constrained_units(board, 1)
    else:
        yield from ColorSplit(n).empty_units(whole)
        for i, square in enumerate(blocked):
            yield from ColorSplit(n).constrained_units(settle(n, whole - set(blocked[:i]), [square]), -1)


def dealer(job: dict[str, str]) -> Callable[[Stint, int], bool]:
    """Says whether the shard of a stint owns a unit."""
    n = int(job["n"])
    blocks = cache(ColorSplit(n).blocks)
    if job["algorithm"] != "color-split":
        chain = min(max(int(job["units"]) // 4096, 1), 64)
    elif n % 2 and job["queens"] == "-" and len(squares(job["blocked"], n)) <= 5:
        chain = (n + 1) // 2 * max(n // 2, 1)
    else:
        chain = max(n, 1)

    def owns(stint: Stint, unit: int) -> bool:
        index, shards = map(int, stint.shard.split("/"))
        return (blocks()[1][unit // blocks()[0]] if stint.deal == "blocks" else unit // chain) % shards == index

    return owns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ledgers", nargs="+", type=Path)
    parser.add_argument("--unit", type=int, action="append", default=[], help="recount this unit")
    parser.add_argument("--all", action="store_true", help="recount every recorded unit")
    parser.add_argument("--total", help="the total to expect")
    parser.add_argument("--sha256", help="the digest to expect")
    arguments = parser.parse_args()
    try:
        job, parts = read(arguments.ledgers)
        owns, stints = dealer(job), [stint for part in parts for stint in part]
        findings = [finding for stint in stints for finding in stint.findings]
        sound: list[Stint] = []
        void: list[Stint] = []
        for part in parts:
            for place, stint in enumerate(part):
                (sound if all(is_cleared(part, place, it, parts, owns) for it in findings) else void).append(stint)
        counts = counts_of(sound)
        for host, kernel, wrong in sorted({(it["host"], it["kernel"], it["unit"]) for it in findings}):
            print(f"a run on {host} with the {kernel} kernel miscounted unit {wrong}, so its records are left out")
        if any(unit not in counts for stint in void for unit in units_of(stint)):
            fail(1, "the work of a run that failed its own audit has not been counted again")
        wanted, length = set(counts if arguments.all else arguments.unit), 0
        if not wanted <= counts.keys():
            fail(2, f"no ledger has a record of unit {min(wanted - counts.keys())}")
        for number, recount in enumerate(units(job)):
            if number in wanted and (recounted := recount()) != counts[number]:
                fail(1, f"unit {number} is recorded as {counts[number]}, but counts {recounted}")
            length += 1
        if length != int(job["units"]) or not all(0 <= unit < length for unit in counts):
            fail(1, f"the job has {length} units, which the header or a record contradicts")
        for stint in (stint for stint in stints if stint.deal == "blocks"):
            for unit in (unit for unit in units_of(stint) if not owns(stint, unit)):
                fail(1, f"{stint.path}: the record of unit {unit} is not within shard {stint.shard}")
    except (OSError, KeyError, IndexError, ValueError) as cause:
        fail(2, f"cannot read the ledgers: {cause!r}")
    print(f"units {len(counts)} of {length}\nrecounted {len(wanted)}")
    if len(counts) < length:
        fail(3, "units are missing, so there is no total")
    digest = hashlib.sha256("".join(f"{counts[unit]}\n" for unit in range(length)).encode()).hexdigest()
    for name, value in ("total", str(sum(counts.values()))), ("sha256", digest):
        print(name, value)
        if getattr(arguments, name) not in (None, value):
            fail(1, f"the {name} is not the expected {getattr(arguments, name)}")


if __name__ == "__main__":
    main()
