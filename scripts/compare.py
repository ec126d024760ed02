#!/usr/bin/env python3
"""Times nqueens against another counter, alternating the two, and prints the ratio.

    scripts/compare.py 18 19 --other './their-counter {n}'
    scripts/compare.py 20 --ours 'nqueens count {n} -t 2' --other 'nqueens count {n} -t 1' --wall

Both commands must print the same count: the other's output has to contain the number that ours prints.
"""

import argparse
import re
import resource
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

BINARY: Path = Path(__file__).resolve().parent.parent / "target" / "release" / "nqueens"


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: str, n: int, wall: bool) -> tuple[float, str]:
    """Returns the seconds that a command took, and its output."""
    clock = time.perf_counter if wall else cpu_of_children
    line = command.replace("{n}", str(n))
    began = clock()
    done = subprocess.run(line, shell=True, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"error: `{line}` exited with {done.returncode}: {done.stderr.strip()}")
    return clock() - began, done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="+", type=int, metavar="N")
    parser.add_argument("--other", required=True, help="the other command, with {n} for the size")
    parser.add_argument("--ours", default=f"{shlex.quote(str(BINARY))} count {{n}} -q -t 1", help="our command")
    parser.add_argument("--repeat", type=int, default=5, help="runs of each (default: 5)")
    parser.add_argument("--wall", action="store_true", help="compare wall time, not CPU time")
    args = parser.parse_args()
    if args.repeat < 1:
        parser.error("--repeat must be at least 1")

    print(f"{'n':>2} {'ours s':>10} {'other s':>10} {'other/ours':>10}")
    ratios: list[float] = []
    for n in args.sizes:
        ours: list[float] = []
        other: list[float] = []
        for _ in range(args.repeat):
            our_seconds, count = run(args.ours, n, args.wall)
            other_seconds, output = run(args.other, n, args.wall)
            numbers = re.findall(r"\d+", re.sub(r"(?<=\d)[,'_](?=\d{3})", "", output))
            if count.strip() and count.strip() not in numbers:
                sys.exit(f"error: for n = {n} we count {count.strip()}, but the other printed: {output.strip()}")
            ours.append(our_seconds)
            other.append(other_seconds)
        our_median, other_median = statistics.median(ours), statistics.median(other)
        ratios.append(other_median / max(our_median, 1e-6))
        print(f"{n:>2} {our_median:>10.3f} {other_median:>10.3f} {ratios[-1]:>10.2f}", flush=True)
    if len(ratios) > 1:
        print(f"geometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
