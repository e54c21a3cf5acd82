#!/usr/bin/python3
"""Compares prof-run's MPI counts on a workload with EZTrace's. docs/benchmarks.md has the method.

Exit status: 0 if they agree, 1 if not, 2 if the comparison could not be run.
"""
import argparse
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from binutils import output_of
from runs import Failure, Workload, command_path, conclude, report_rows

# EZTrace's trace starts inside the one and ends inside the other.
OUTSIDE_TRACE = {"MPI_Init", "MPI_Init_thread", "MPI_Finalize"}
RECEIVING = re.compile(r"MPI_(Recv|Mrecv|Sendrecv|Wait|Test)")


@dataclass
class Counts:
    calls: Counter[tuple[str, int]] = field(default_factory=Counter)  # by function and rank
    messages: Counter[int] = field(default_factory=Counter)  # by sender
    sent: Counter[int] = field(default_factory=Counter)


def count_events(definitions: str, events: Iterable[str]) -> Counts:
    """From the output of `otf2-print -G` and of `otf2-print`."""
    ranks = dict(re.findall(r'^LOCATION +(\d+) +Name: "P#(\d+)T', definitions, re.MULTILINE))
    counts = Counts()
    for line in events:
        if call := re.match(r'ENTER +(\d+) .*Region: "(MPI_\w+)"', line):
            counts.calls[call[2], int(ranks[call[1]])] += 1
        elif send := re.match(r"MPI_I?SEND +(\d+) .*Length: (\d+)", line):
            counts.messages[int(ranks[send[1]])] += 1
            counts.sent[int(ranks[send[1]])] += int(send[2])
    return counts


def read_trace(folder: Path) -> Counts:
    traces = list(folder.glob("*/*.otf2"))
    if len(traces) != 1:
        raise Failure(f"EZTrace left {len(traces)} traces; is --mpi the workload's MPI?")
    with subprocess.Popen(["otf2-print", traces[0]], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as printer:
        counts = count_events(output_of("otf2-print", "-G", traces[0]), printer.stdout or [])
    if printer.returncode or not counts.calls:
        raise Failure("otf2-print found no MPI calls in EZTrace's trace")
    return counts


def traced_functions(mpi: str) -> set[str]:
    """Those that EZTrace's module for this MPI defines."""
    module = output_of("cc", f"-print-file-name=libeztrace-{mpi}.so").strip()
    symbols = output_of("nm", "--dynamic", "--defined-only", module)
    return set(re.findall(r" (MPI_\w+)", symbols)) - OUTSIDE_TRACE


def read_profile(folder: Path) -> tuple[Counts, int]:
    """Also the bytes of all point-to-point receives."""
    counts, received = Counts(), 0
    for row in report_rows(folder, "--mpi", "--per-rank"):
        counts.calls[row["function"], row["rank"]] = row["calls"] or 0
        if RECEIVING.match(row["function"]):
            received += row["bytes_received"] or 0
    for row in report_rows(folder, "--mpi-matrix"):
        counts.messages[row["from"]] += row["messages"]
        counts.sent[row["from"]] += row["bytes"]
    return counts, received


def differences(ours: Counts, theirs: Counts, received: int, traced: set[str]) -> list[str]:
    """Prints sums over the ranks, and returns what differs in any rank."""
    different = []

    def compare(name: str, one: Counter[int], other: Counter[int], judged: bool = True) -> None:
        verdict = "not traced" if not judged else "" if one == other else "DIFFERENT"
        print(f"{name:32}{one.total():14,}{other.total():14,}   {verdict}".rstrip())
        if judged and one != other:
            different.append(name)

    print(f"{'':32}{'prof-run':>14}{'EZTrace':>14}")
    for name in sorted({function for function, _ in ours.calls + theirs.calls}):
        one, other = (Counter({rank: calls for (function, rank), calls in side.calls.items()
                               if function == name}) for side in (ours, theirs))
        compare(name, one, other, judged=name in traced or bool(other))
    compare("Point-to-point messages", ours.messages, theirs.messages)
    compare("Point-to-point bytes sent", ours.sent, theirs.sent)
    print(f"{'Point-to-point bytes received':32}{received:14,}")
    return different + ["bytes sent and received"] * (received != ours.sent.total())


def compare_counts(options: argparse.Namespace, scratch: Path) -> list[str]:
    for command in "prof-run", "prof-report", "eztrace", "otf2-print":
        command_path(command)
    traced = traced_functions(options.mpi)
    workload = Workload(options.workload, scratch)
    trace, profile = scratch / "trace", scratch / "profile"
    trace.mkdir()
    print("Run 1 of 2: EZTrace", file=sys.stderr)
    workload.run(["eztrace", "-t", options.mpi, "-o", trace])
    print("Run 2 of 2: prof-run", file=sys.stderr)
    workload.run(["prof-run", "-o", profile])
    ours, received = read_profile(profile)
    return differences(ours, read_trace(trace), received, traced)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", nargs="?", type=Path,
                        help="a folder whose `run` script puts its arguments between mpirun and "
                             "the application (default: the Jacobi example)")
    parser.add_argument("--mpi", choices=["openmpi", "mpich"], default="openmpi",
                        help="the workload's MPI (default: openmpi)")
    options = parser.parse_args()
    return conclude(lambda scratch: compare_counts(options, scratch))


if __name__ == "__main__":
    sys.exit(main())
