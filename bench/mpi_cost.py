#!/usr/bin/python3
"""Measures what prof-run and EZTrace add to an MPI call, and the probe's memory at 32,768 ranks.

docs/benchmarks.md has the method. Exit status: 0 if every target is met, 1 if one is missed, 2 if
the benchmark could not be run.
"""
import argparse
import os
import shutil
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from binutils import output_of
from runs import ROOT, Failure, command_path, conclude, report_rows

MOST_OF_EZTRACE = 0.25
MOST_BYTES = 4e6
MOCK_RANKS = 32768
LAUNCHERS = {"openmpi": ["mpirun.openmpi", "--allow-run-as-root"],
             "mpich": ["mpiexec.mpich", "-bind-to", "core"]}


def read_cases(said: str) -> list[tuple[str, float, float]]:
    """From the output of mpi_calls.c: the name, and a call's bare and added nanoseconds."""
    lines = (line.split() for line in said.splitlines() if line.startswith("case "))
    return [(case, float(bare), float(added)) for _, case, bare, added in lines]


def require_counts(profile: Path) -> None:
    """A probe that had stepped aside would be cheap."""
    if not any((row["calls"] or 0) > 1000 for row in report_rows(profile, "--mpi")):
        raise Failure("prof-run counted no MPI calls")


def time_calls(mpi: str, repeats: int, scratch: Path) -> list[str]:
    """Prints a row for each case, and returns those that miss the target."""
    program, output = scratch / "calls", scratch / "output"
    output_of(f"mpicc.{mpi}", "-O2", ROOT / "bench/mpi_calls.c", "-o", program)
    tools: dict[str, list[object]] = {"none": [], "ours": ["prof-run", "-o", output],
                                      "eztrace": ["eztrace", "-t", mpi, "-o", output]}
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    relative = set()
    for _ in range(repeats):
        for ranks in 1, 2:
            for tool, prefix in tools.items():
                output.mkdir()
                said = output_of(*LAUNCHERS[mpi], "-n", ranks, *prefix, program)
                if tool == "ours":
                    require_counts(output)
                shutil.rmtree(output)
                for case, bare, added in read_cases(said):
                    # A core's speed can change twofold between runs. The bare call shows it,
                    # unless it mostly waits for the other core.
                    figures[case][tool].append(added / bare if ranks == 1 else added)
                    figures[case]["bare"].append(bare)
                    if ranks == 1:
                        relative.add(case)
    missed = []
    for case, by_tool in figures.items():
        ns = {tool: statistics.median(values) for tool, values in by_tool.items()}
        if case in relative:
            ns.update({tool: ns[tool] * ns["bare"] for tool in tools})
        ratio = ns["ours"] / ns["eztrace"]
        met = ns["ours"] <= MOST_OF_EZTRACE * ns["eztrace"]
        print(f"{mpi:9}{case:21}{ns['bare']:8.0f}{ns['none']:9.0f}{ns['ours']:10.0f}"
              f"{ns['eztrace']:9.0f}{ratio:8.2f}{'' if met else '  MISSED'}", flush=True)
        if not met:
            missed.append(f"{case} on {mpi}")
    return missed


def measure_memory(scratch: Path) -> list[str]:
    library, program, output = scratch / "libmpich.so.12", scratch / "crowd", scratch / "crowded"
    flags = ["-O2", f"-DRANKS={MOCK_RANKS}", *output_of("pkg-config", "--cflags", "mpich").split()]
    output_of("cc", *flags, "-shared", "-fPIC", ROOT / "bench/mpi_mock.c", "-o", library)
    output_of("cc", *flags, ROOT / "bench/mpi_crowd.c", library, "-o", program)
    added = int(output_of("prof-run", "-o", output, program)) - int(output_of(program))
    peers = {row["to"] for row in report_rows(output, "--mpi-matrix") if row["messages"] == 1}
    received = sum(row["bytes_received"] or 0 for row in report_rows(output, "--mpi"))
    if peers != set(range(MOCK_RANKS)) or received != 8 * MOCK_RANKS:
        raise Failure(f"the mock run shows {len(peers)} peers and {received} bytes received")
    met = added < MOST_BYTES
    print(f"\nMemory of a thread that talks to {MOCK_RANKS:,} ranks of a mock MPI: "
          f"{added / 1e6:.2f} MB (target < {MOST_BYTES / 1e6:g}){'' if met else '  MISSED'}")
    return [] if met else ["memory"]


def measure(repeats: int, scratch: Path) -> list[str]:
    for command in "prof-run", "prof-report", "eztrace":
        command_path(command)
    print(f"Load average {os.getloadavg()[0]:.2f}. Nanoseconds a call; the target is a ratio of "
          f"{MOST_OF_EZTRACE} or less.\n\n{'Added by':>47}")
    print(f"{'MPI':9}{'Case':21}{'Bare':>8}  no tool  prof-run  EZTrace   Ratio")
    missed = [case for mpi in LAUNCHERS for case in time_calls(mpi, repeats, scratch)]
    return missed + measure_memory(scratch)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, choices=range(1, 100), metavar="N",
                        help="runs under each tool (default: 5)")
    options = parser.parse_args()
    return conclude(lambda scratch: measure(options.repeats, scratch))


if __name__ == "__main__":
    sys.exit(main())
