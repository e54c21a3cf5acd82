#!/usr/bin/python3
"""Measures what the prof-run on PATH costs, beside perf, gperftools and EZTrace.

docs/benchmarks.md has the method. Exit status: 0 if every target is met, 1 if one is missed, 2 if
the benchmark could not be run.
"""
import argparse
import math
import os
import sys
from pathlib import Path

from ends import show_empty_run
from footprint import show_growth, show_many_threads
from holds import show_holds
from parts import show_parts
from peers import tools
from runs import Table, Workload, command_path, conclude
from wall import show_pairs, show_report

# The commands that each part needs beside ours.
PARTS: dict[str, list[str]] = {
    "start": [], "memory": [], "cost": ["mpicc.openmpi"], "holds": ["perf"], "growth": [],
    "report": ["perf"], "wall": ["perf", "eztrace", "otf2-print"]}
WITHOUT_WORKLOAD = {"start", "memory"}


def measure(options: argparse.Namespace, scratch: Path) -> list[str]:
    parts, length = options.part, options.length
    for command in ["prof-run", "prof-report", *(name for part in parts for name in PARTS[part])]:
        command_path(command)
    workloads = [Workload(folder, scratch) for folder in options.workloads]
    print(f"{len(os.sched_getaffinity(0))} CPUs, load average {os.getloadavg()[0]:.2f}, "
          f"{'an ordinary user' if os.geteuid() else 'root'}, LENGTH={length:g}.")
    table = Table()
    if "start" in parts:
        show_empty_run(table, scratch)
    if "memory" in parts:
        show_many_threads(table, scratch, length)
    for workload in workloads:
        if "cost" in parts:
            show_parts(table, workload, length)
        if "holds" in parts:
            show_holds(table, workload, length)
        if "growth" in parts and workload is workloads[0]:
            show_growth(table, workload, length)
        if "report" in parts and workload is workloads[0]:
            show_report(table, workload, length)
        if "wall" in parts:
            show_pairs(table, workload, tools(options.mpi), options.pairs, options.pair_length)
    return table.missed


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", type=Path, metavar="WORKLOAD",
                        help="a folder whose `run` script puts its arguments between mpirun and "
                             "the application, and scales its steps by $LENGTH")
    parser.add_argument("--part", action="append", choices=PARTS,
                        help="repeatable (default: all); growth and report take the first workload")
    parser.add_argument("--length", type=positive, default=1, metavar="X",
                        help="run X times the usual number of steps (default: 1)")
    parser.add_argument("--pairs", type=int, default=4, metavar="N",
                        help="runs under each tool for the wall time, 2 or more (default: 4)")
    parser.add_argument("--pair-length", type=positive, default=0.25, metavar="X",
                        help="as --length, for those runs (default: 0.25)")
    parser.add_argument("--mpi", choices=["openmpi", "mpich"], default="openmpi",
                        help="the workloads' MPI, for EZTrace (default: openmpi)")
    options = parser.parse_args()
    options.part = options.part or list(PARTS)
    if options.pairs < 2:
        parser.error("an interval needs --pairs 2 or more")
    if not options.workloads and not WITHOUT_WORKLOAD.issuperset(options.part):
        parser.error("only --part start and --part memory need no workload")
    return conclude(lambda scratch: measure(options, scratch))


if __name__ == "__main__":
    sys.exit(main())
