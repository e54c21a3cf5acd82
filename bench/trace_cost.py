#!/usr/bin/python3
"""Measures what `prof-run --trace` and EZTrace add to a real program's MPI calls, and their bytes.

docs/benchmarks.md has the method. Exit status: 0 if every target is met, 1 if one is missed, 2 if
the benchmark could not be run.
"""
import argparse
import os
import shutil
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from binutils import output_of
from mpi_cost import LAUNCHERS
from peers import require_trace
from runs import (ROOT, Failure, Table, Workload, build, command_path, conclude, read_meter,
                  report_rows)

MOST_OF_COST = 1 / 2
MOST_OF_BYTES = 1 / 3
OPTIONS: dict[str, list[str]] = {"trace": ["--trace"], "profile": [], "no-mpi": ["--no-mpi"]}
COMPLETE = b"STOP\1\0\0\0\2\0\0\0\1\0"  # a whole trace's last chunk, without its checksum


class Run(NamedTuple):
    calls: int
    between_ns: float  # for each call, in the program
    stalled_ns: float  # the part of that in calls that it delayed by over 0.1 ms
    final_ns: float  # for each call, what MPI_Finalize is delayed by, as the tool writes
    beside_ns: float  # likewise, in the tool's own processes
    bytes: int


def check_recording(tool: str, output: Path, calls: int) -> None:
    """A tool that had stepped aside would be cheap."""
    if tool == "EZTrace":
        require_trace(output)
    elif tool == "trace":
        counted = sum(row["calls"] or 0 for row in report_rows(output, "--mpi"))
        traces = list(output.glob("*/rank-*.trace"))
        stopped = any(not file.read_bytes()[:-4].endswith(COMPLETE) for file in traces)
        if counted < calls or not traces or stopped:
            raise Failure(f"prof-run counted {counted} of {calls} calls, or its trace is not whole")


def clamped(folder: Path, mpi: str) -> list[object]:
    """A prefix that has the calls timed. The folder is a new one in the scratch folder."""
    # Linked to MPI, or the probe would take it for a stand-in and count nothing.
    clamp = build(folder.parent, "mpi_clamp.c", "-shared", "-fPIC", "-Wl,--no-as-needed",
                  compiler=f"mpicc.{mpi}")
    return ["env", f"LD_PRELOAD={clamp}", f"CLAMP_FILE={folder / 'clamp'}", "LD_BIND_NOW=1"]


def read_clamp(folder: Path) -> list[tuple[int, ...]]:
    """Its columns, each with a number for each rank."""
    if not (folder / "clamp").exists():
        raise Failure("no MPI call was timed; does the run script pass on \"$@\"?")
    return list(zip(*(map(int, line.split())
                      for line in (folder / "clamp").read_text().splitlines())))


def idle_finalize_ns(folder: Path, mpi: str, ranks: int) -> int:
    """What EZTrace adds to MPI_Finalize with nothing to write, which is no cost of a call."""
    output_of(f"mpicc.{mpi}", "-o", folder / "idle", ROOT / "bench/mpi_idle.c")
    output_of(*LAUNCHERS[mpi], "-n", ranks, *clamped(folder, mpi), "eztrace", "-t", mpi,
              "-o", folder, folder / "idle")
    return min(read_clamp(folder)[-1])


def run_once(workload: Workload, tool: str, mpi: str) -> Run:
    folder = workload.new_folder()
    output, outer, inner = folder / "output", folder / "outer", folder / "inner"
    output.mkdir()
    if tool == "none":
        workload.run(clamped(folder, mpi))
    elif tool == "EZTrace":
        workload.run([*clamped(folder, mpi), "eztrace", "-t", mpi, "-o", output])
    else:
        workload.run([workload.meter, outer, *clamped(folder, mpi), "prof-run", "-o", output,
                      *OPTIONS[tool], workload.meter, inner])
    *sums, finals = read_clamp(folder)
    calls, reached, between_ns, stalled_ns = [sum(column) for column in sums]
    # The quickest rank's, since a tool can make the ranks wait for each other there.
    fixed_ns = idle_finalize_ns(workload.new_folder(), mpi, len(finals)) if tool == "EZTrace" else 0
    final_ns = len(finals) * max(min(finals) - fixed_ns, 0)
    if reached != calls:
        raise Failure(f"with {tool}, only {reached} of {calls} calls reached the inner clock")
    check_recording(tool, output, calls)
    beside_s = 0.0
    if outer.exists():
        beside_s = sum(sign * reading.cpu_s for sign, file in ((1, outer), (-1, inner))
                       for reading in read_meter(file).values())
    size = sum(file.stat().st_size for file in output.rglob("*")
               if file.is_file() and file.parent != output / "modules")
    shutil.rmtree(folder)
    return Run(calls, between_ns / calls, stalled_ns / calls, final_ns / calls,
               1e9 * beside_s / calls, size)


def spread(values: list[float]) -> str:
    return f"{min(values):.0f} to {max(values):.0f}"


def measure(options: argparse.Namespace, scratch: Path) -> list[str]:
    for command in "prof-run", "prof-report", "eztrace", "otf2-print":
        command_path(command)
    print(f"Load average {os.getloadavg()[0]:.2f}.")
    workload = Workload(options.workload, scratch)
    rounds = [{tool: run_once(workload, tool, options.mpi)
               for tool in ("none", *OPTIONS, "EZTrace")} for _ in range(options.repeats)]

    def added(tool: str, field: str, base: str = "none") -> list[float]:
        return [getattr(runs[tool], field) - getattr(runs[base], field) for runs in rounds]

    def parts(tool: str) -> dict[str, list[float]]:
        return {"  in the calls": added(tool, "between_ns"),
                "  in MPI_Finalize": added(tool, "final_ns")}

    our_parts = parts("trace") | {"  in the recorder": added("trace", "beside_ns", "no-mpi")}
    ours: list[float] = [sum(each) for each in zip(*our_parts.values())]
    theirs: list[float] = [sum(each) for each in zip(*parts("EZTrace").values())]
    plain: list[float] = [sum(each) for each in zip(*parts("profile").values(),
                                                    added("profile", "beside_ns", "no-mpi"))]
    calls = rounds[0]["trace"].calls

    table = Table()
    table.heading(workload.name, f"ns for each of {calls:,} MPI calls", "Median", "Range")
    for name, values in (("prof-run --trace adds", ours), *our_parts.items(),
                         ("prof-run adds without --trace", plain),
                         ("EZTrace adds", theirs), *parts("EZTrace").items(),
                         ("Of ours, in delays of over 0.1 ms", added("trace", "stalled_ns")),
                         ("Of EZTrace's", added("EZTrace", "stalled_ns")),
                         ("Not counted: the clocks", [r["none"].between_ns for r in rounds]),
                         ("Not counted: the recorder without MPI",
                          [r["no-mpi"].beside_ns for r in rounds])):
        table.row(name, f"{statistics.median(values):.0f}", spread(values))
    ratio = statistics.median(ours) / statistics.median(theirs)
    table.row("Ratio of costs", f"{ratio:.2f}", "", f"<= {MOST_OF_COST:.2f}", ratio <= MOST_OF_COST)

    table.heading(workload.name, "output", "MB", "Bytes a call")
    sizes = {tool: statistics.median(runs[tool].bytes for runs in rounds)
             for tool in ("trace", "EZTrace")}
    for name, tool in ("prof-run --trace, with its profile", "trace"), ("EZTrace", "EZTrace"):
        table.row(name, f"{sizes[tool] / 1e6:.2f}", f"{sizes[tool] / calls:.1f}")
    ratio = sizes["trace"] / sizes["EZTrace"]
    table.row("Ratio of bytes", f"{ratio:.2f}", "", f"<= {MOST_OF_BYTES:.2f}",
              ratio <= MOST_OF_BYTES)
    return table.missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path, help="a folder with a run script")
    parser.add_argument("--repeats", type=int, default=5, choices=range(1, 100), metavar="N",
                        help="rounds of five runs (default: 5)")
    parser.add_argument("--mpi", default="openmpi", choices=["openmpi", "mpich"],
                        help="the workload's MPI (default: openmpi)")
    options = parser.parse_args()
    return conclude(lambda scratch: measure(options, scratch))


if __name__ == "__main__":
    sys.exit(main())
