#!/usr/bin/python3
"""Compares prof-run's stacks with perf's on an MPI workload. docs/benchmarks.md has the method.

Exit status: 0 if every target is met, 1 if one is missed, 2 if the benchmark could not be run.
"""
import argparse
import math
import os
import sys
from collections import Counter
from pathlib import Path

from runs import (DEFAULT_RATE, ROOT, Failure, Table, Workload, build, command_path, conclude,
                  percent, perf_record, report_rows)
from stacks import Samples, Stack, is_complete, read_perf, read_rankprof
from witness import Disassembly, Link, Verdict, judge

LEAST_RIGHT = 0.995
MOST_STANDARD_ERRORS = 4
LEAST_SAMPLES = 1000
LEAST_WITNESSED = 0.5
TOP = 10


def complete_share(samples: Samples) -> float:
    stacks = samples.stacks
    return sum(count for stack, count in stacks.items() if is_complete(stack)) / stacks.total()


def show_stacks(table: Table, ours: Verdict, control: Verdict) -> None:
    def both(name: str, one: float, other: float) -> None:
        table.row(name, percent(one), percent(other))

    table.row("Samples", str(ours.total), str(control.total))
    both("Stacks complete", ours.complete, control.complete)
    both("Calls that the disassembly confirms",
         *(side.links[Link.CONFIRMED] / max(side.links.total(), 1) for side in (ours, control)))
    both("Stacks that the disassembly refutes",
         *(side.refuted.total() / side.total for side in (ours, control)))
    for name, novelty in ours.novelties.items():
        table.row(f"Never seen by perf: {name}", percent(novelty.unseen), "",
                  f"by chance {100 * novelty.expected:.2f} +- {percent(novelty.error)}")
    table.row("Stacks complete and right", percent(ours.right), "", f">= {LEAST_RIGHT:.1%}",
              ours.right >= LEAST_RIGHT)


def largest_difference(ours: Samples, perfs: Samples) -> float:
    """Between the shares of either side's top functions, in standard errors."""
    one, other = ours.leaves(), perfs.leaves()
    m, n = one.total(), other.total()
    largest = 0.0
    for leaf, _ in one.most_common(TOP) + other.most_common(TOP):
        pooled = (one[leaf] + other[leaf]) / (m + n)
        if difference := abs(one[leaf] / m - other[leaf] / n):
            largest = max(largest, difference / math.sqrt(pooled * (1 - pooled) * (1 / m + 1 / n)))
    return largest


def show_functions(profile: Path, perf: Path, perfs: Samples) -> None:
    # perf ran under prof-run, so the profile holds its threads too.
    threads = {str(row["thread"]) for row in report_rows(profile, "--threads")
               if row["program"] != str(perf)}
    rows = report_rows(profile, "--functions", "--unfold-mpi", "--thread", ",".join(threads))
    ours = sorted(((row["cpu_s"] or 0, row["function"]) for row in rows), reverse=True)
    total = sum(seconds for seconds, _ in ours)
    print(f"\n{'Self CPU time by prof-report':52}and by perf, in that same run")
    for (seconds, name), (leaf, count) in zip(ours, perfs.leaves().most_common(TOP)):
        print(f"{seconds / total:6.1%} {name:44.44} "
              f"{count / perfs.stacks.total():6.1%} {perfs.names.get(leaf, str(leaf)):.44}")


def show_examples(title: str, stacks: Counter[Stack], code: Disassembly, most: int) -> None:
    print(f"\n{title}: {stacks.total()} samples on {len(stacks)} paths, leaf first")
    marks = {Link.CONFIRMED: " < ", Link.OPEN: " <? ", Link.REFUTED: " <WRONG "}
    for stack, count in stacks.most_common(most):
        callers = (marks[link] + str(frame) for link, frame in zip(code.links(stack), stack[1:]))
        print(f"{count:6} {stack[0]}{''.join(callers)}")


def compare(options: argparse.Namespace, scratch: Path) -> list[str]:
    """Prints the comparison, and returns the targets that were missed."""
    prof_run, perf = command_path("prof-run"), command_path("perf")
    command_path("prof-report")
    workload = Workload(options.workload, scratch)
    alone, usual, witnessed, deep = (scratch / name
                                     for name in ("alone", "usual", "witnessed", "deep"))

    print("Run 1 of 3: prof-run", file=sys.stderr)
    workload.run([prof_run, "-F", options.rate, "-o", alone, workload.meter, os.devnull])
    print("Run 2 of 3: perf", file=sys.stderr)
    workload.run([*perf_record(usual, options.rate, "--call-graph", "dwarf"), workload.meter,
                  os.devnull])
    print("Run 3 of 3: both, perf with 64 KiB of stack a sample", file=sys.stderr)
    # An unrelated rate keeps the two timers from sampling the same moments.
    ring = ["--mmap-pages", "8M" if os.geteuid() == 0 else "1M"]
    # No thread has a stack that joins a worker's to its opener's, so perf cannot confirm one.
    workload.run([prof_run, "--no-openmp", "-F", options.rate, "-o", witnessed,
                  *perf_record(deep, round(options.rate * 1.994), "--call-graph", "dwarf,65528",
                               "--no-buildid", *ring)])

    print("Reading the samples and the code", file=sys.stderr)
    dump = build(scratch, "dump.c", *ROOT.glob("src/base/*.c"), *ROOT.glob("src/format/*.c"),
                 "-lz", "-lm")
    ours_alone = read_rankprof(dump, alone, workload.meter)
    perfs_usual = read_perf(usual, ours_alone.vdso)
    ours = read_rankprof(dump, witnessed, perf)
    reference = read_perf(deep, ours.vdso)
    fewest = min(side.stacks.total() for side in (ours_alone, perfs_usual, ours, reference))
    if fewest < LEAST_SAMPLES:
        raise Failure(f"a run gave only {fewest} samples; use a longer workload or a higher --rate")
    if complete_share(reference) < LEAST_WITNESSED:
        raise Failure(f"perf is no witness here: it completes {complete_share(reference):.1%} of "
                      "the stacks, even from 64 KiB")
    code = Disassembly([*ours.stacks, *reference.stacks])
    verdict = judge(ours.stacks, reference.stacks, code)

    table = Table()
    table.row(f"Each alone, at {options.rate} Hz", "prof-run", "perf", "target")
    table.row("Samples", str(ours_alone.stacks.total()), str(perfs_usual.stacks.total()))
    complete = complete_share(ours_alone)
    table.row("Stacks complete", percent(complete), percent(complete_share(perfs_usual)),
              f">= {LEAST_RIGHT:.1%}", complete >= LEAST_RIGHT)
    print()
    table.row("Together, perf as the witness", "prof-run", "perf 64 KiB")
    show_stacks(table, verdict, judge(reference.stacks, reference.stacks, code))
    difference = largest_difference(ours, reference)
    table.row("Top functions differ by, in standard errors", f"{difference:.1f}", "",
              f"<= {MOST_STANDARD_ERRORS}", difference <= MOST_STANDARD_ERRORS)
    show_functions(witnessed, perf, reference)
    if options.examples:
        show_examples("Cut", verdict.cut, code, options.examples)
        show_examples("Refuted", verdict.refuted, code, options.examples)
        for name, novelty in verdict.novelties.items():
            show_examples(f"Never seen by perf, {name}", novelty.paths, code, options.examples)
    return table.missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", nargs="?", type=Path,
                        help="a folder whose `run` script puts its arguments between mpirun and "
                             "the application (default: the Jacobi example)")
    parser.add_argument("--rate", type=int, default=DEFAULT_RATE, metavar="HZ",
                        help="default: %(default)s, as prof-run's")
    parser.add_argument("--examples", type=int, default=0, metavar="N",
                        help="show the N commonest cut, refuted and unconfirmed stacks")
    options = parser.parse_args()
    return conclude(lambda scratch: compare(options, scratch))


if __name__ == "__main__":
    sys.exit(main())
