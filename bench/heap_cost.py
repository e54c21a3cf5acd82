#!/usr/bin/python3
"""Measures what `prof-run --io --heap` and heaptrack add to a real program.

docs/benchmarks.md has the method. Exit status: 0 if every target is met, 1 if one is missed, 2 if
the benchmark could not be run.
"""
import argparse
import math
import os
import re
import shutil
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from binutils import output_of
from estimates import CONFIDENCE, Interval, paired_ratio, student_t
from runs import (Failure, Table, Workload, command_path, conclude, largest_file, percent,
                  read_meter, report)

MOST_SHARE = 0.03
MOST_OF_HEAPTRACK = 1 / 5
RATE = 997
BARE, PLAIN, OURS, THEIRS = "no tool", "prof-run", "prof-run --io --heap", "heaptrack"


class Parts(NamedTuple):
    """Each is a share of the CPU time that is the program's own, in user mode."""
    probes: float
    kernel: float
    recorder: float


class Run(NamedTuple):
    wall_s: float
    parts: Parts
    peak_bytes: float


def sampled_seconds(folder: Path) -> tuple[float, float]:
    """The ranks' programs in user mode: in the probes, and elsewhere."""
    probes = rest = 0
    for data in folder.glob("*.data"):
        samples = output_of("perf", "script", "--fields", "comm,ip,dso", "--input", data)
        for sample in samples.splitlines():
            if sample.split()[0] not in ("prof-run", "prof-recorder"):
                probes += "/librankprof-" in sample
                rest += "/librankprof-" not in sample
    if not rest:
        raise Failure("perf took no samples")
    return probes / RATE, rest / RATE


def our_peak(output: Path) -> float:
    """A tool that had stepped aside would be cheap."""
    heap, files = report(output, "--heap-ranks"), report(output, "--io")
    if not files["rows"] or not heap["rows"] or not all(row["peak_bytes"] for row in heap["rows"]):
        raise Failure(f"prof-run did not observe it all: {heap['quality']['warnings']}")
    return float(heap["totals"][0]["max_peak_bytes"])


def their_peak(output: Path) -> float:
    largest_file(output, "*")
    texts = (output_of("heaptrack_print", "-p0", "-a0", "-T0", file) for file in output.iterdir())
    peaks = [float(number) * 1e3 ** "BKMG".index(unit) for text in texts
             for number, unit in re.findall(r"peak heap memory consumption: ([\d.]+)(\w)", text)]
    if not peaks:
        raise Failure("heaptrack recorded nothing")
    return max(peaks)


def run_once(workload: Workload, tool: str, length: float, is_checked: bool) -> Run:
    folder = workload.new_folder()
    output, outer, inner = folder / "output", folder / "outer", folder / "inner"
    output.mkdir()
    prefixes: dict[str, list[object]] = {
        BARE: [], PLAIN: ["prof-run", "-o", output],
        OURS: ["prof-run", "-o", output, "--io", "--heap"],
        THEIRS: ["sh", "-c", 'exec env -u DISPLAY heaptrack -o "$0/$$" "$@"', output]}
    # Outermost, so that neither tool takes perf for a part of the program.
    perf = ["sh", "-c", 'exec perf record --output "$0/$$.data" "$@"', folder, "--quiet", "--event",
            "cpu-clock:u", "--freq", RATE, "--no-buildid-cache", "--no-buildid", "--no-bpf-event",
            "--"]
    # heaptrack follows only the process that it starts.
    wall_s = workload.run([*perf, workload.meter, outer, *prefixes[tool],
                           *([] if tool == THEIRS else [workload.meter, inner])], length)
    parts, peak = Parts(math.nan, math.nan, math.nan), math.nan
    if tool != THEIRS:
        all_s, program_s = (sum(reading.cpu_s for reading in read_meter(file).values())
                            for file in (outer, inner))
        probes_s, own_s = sampled_seconds(folder)
        parts = Parts(probes_s / own_s, (program_s - probes_s - own_s) / own_s,
                      (all_s - program_s) / own_s)
    if tool == OURS or (tool == THEIRS and is_checked):
        peak = our_peak(output) if tool == OURS else their_peak(output)
    shutil.rmtree(folder)
    return Run(wall_s, parts, peak)


def mean_of(values: list[float]) -> Interval:
    middle = statistics.fmean(values)
    margin = student_t(len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))
    return Interval(middle, middle - margin, middle + margin)


def cells(share: Interval) -> tuple[str, str]:
    return percent(share.middle), f"{100 * share.low:.2f} to {100 * share.high:.2f}"


def show_parts(table: Table, rounds: list[dict[str, Run]], tool: str, base: str) -> Interval:
    """Shows and returns what the tool adds, as a share of the bare program's CPU time."""
    added = [[(new - old) / (1 + runs[BARE].parts.kernel)
              for new, old in zip(runs[tool].parts, runs[base].parts)] for runs in rounds]
    whole = mean_of([sum(parts) for parts in added])
    target = (f"<= {MOST_SHARE:.0%}", whole.middle <= MOST_SHARE) if base == PLAIN else ("", None)
    table.row(f"{tool} adds to {base}", *cells(whole), *target)
    for name, values in zip(("in the probes", "in the kernel", "in the recorder"), zip(*added)):
        table.row("  " + name, *cells(mean_of(list(values))))
    return whole


def measure(options: argparse.Namespace, scratch: Path) -> list[str]:
    for command in "prof-run", "prof-report", "perf", "heaptrack", "heaptrack_print":
        command_path(command)
    print(f"Load average {os.getloadavg()[0]:.2f}.")
    workload, rounds = Workload(options.workload, scratch), []
    for turn in range(options.repeats):
        print(f"{workload.name}: round {turn + 1} of {options.repeats}", file=sys.stderr)
        order = [PLAIN, OURS, BARE, THEIRS][::-1 if turn % 2 else 1]
        rounds.append({tool: run_once(workload, tool, options.length, not turn) for tool in order})

    table, interval = Table(), f"{CONFIDENCE:.0%} interval"
    table.heading(workload.name, "CPU time, by its parts", "Mean", interval)
    show_parts(table, rounds, OURS, PLAIN)
    whole = show_parts(table, rounds, OURS, BARE)

    bare = [runs[BARE].wall_s for runs in rounds]
    table.heading(workload.name, f"added to {statistics.median(bare):.2f} s of wall time", "Mean",
                  interval)
    walls = {tool: Interval(*(ratio - 1 for ratio in paired_ratio(
        [runs[tool].wall_s for runs in rounds], bare))) for tool in (PLAIN, OURS, THEIRS)}
    for tool, share in walls.items():
        table.row(tool, *cells(share))
    theirs = walls[THEIRS].middle
    table.row("All that ours adds, as a part of heaptrack's", f"{whole.middle / theirs:.3f}", "",
              f"<= {MOST_OF_HEAPTRACK:.2f}", whole.middle <= MOST_OF_HEAPTRACK * theirs)

    peaks = [runs[OURS].peak_bytes / 1e6 for runs in rounds]
    table.heading(workload.name, "the largest rank's peak, MB", "Median", "Range")
    table.row(OURS, f"{statistics.median(peaks):.1f}", f"{min(peaks):.1f} to {max(peaks):.1f}")
    table.row(THEIRS + ", which leaves out mmap", f"{rounds[0][THEIRS].peak_bytes / 1e6:.1f}")
    return table.missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path, help="a folder with a run script")
    parser.add_argument("--repeats", type=int, default=6, choices=range(2, 100), metavar="N",
                        help="rounds of four runs, 2 or more (default: 6)")
    parser.add_argument("--length", type=float, default=1, metavar="X",
                        help="run X times the usual number of steps (default: 1)")
    options = parser.parse_args()
    return conclude(lambda scratch: measure(options, scratch))


if __name__ == "__main__":
    sys.exit(main())
