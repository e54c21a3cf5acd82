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
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from binutils import output_of
from estimates import CONFIDENCE, Interval, paired_ratio, student_t
from runs import (Failure, Table, Workload, command_path, conclude, largest_file, percent,
                  report, run_job)

MOST_SHARE = 0.03
MOST_OF_HEAPTRACK = 1 / 5
RATE = 2999
KERNEL = "[kernel.kallsyms]"
BARE, PLAIN, OURS, THEIRS = "no tool", "prof-run", "prof-run --io --heap", "heaptrack"


class Parts(NamedTuple):
    """Each is a share of the CPU time that is the program's own."""
    probes: float
    kernel: float
    recorder: float


class Run(NamedTuple):
    wall_s: float
    peak_bytes: float


def sampled_parts(data: Path) -> Parts:
    """A sample in the kernel belongs to the code that entered it."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    samples = output_of("perf", "script", "--fields", "comm,ip,sym,dso", "--no-inline", "--input",
                        data)
    for sample in samples.strip().split("\n\n"):
        command, *frames = (line.strip() for line in sample.splitlines())
        entry = next((frame for frame in frames if KERNEL not in frame), "")
        # The probes call the kernel through that function of the C library's.
        if "/librankprof-" not in entry and " syscall (" not in entry:
            counts[command]["own"] += 1
        else:
            counts[command]["kernel" if KERNEL in frames[0] else "probes"] += 1
    recorder = sum(counts.pop(name, Counter()).total() for name in ("prof-run", "prof-recorder"))
    program = counts[max(counts, key=lambda name: counts[name]["probes"], default="")]
    if not program["probes"]:
        raise Failure("perf took no samples in the probe")
    return Parts(*(count / program["own"]
                   for count in (program["probes"], program["kernel"], recorder)))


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


def prefix_of(tool: str, output: Path) -> list[object]:
    prefixes: dict[str, list[object]] = {
        BARE: [], PLAIN: ["prof-run", "-o", output],
        OURS: ["prof-run", "-o", output, "--io", "--heap"],
        THEIRS: ["sh", "-c", 'exec env -u DISPLAY heaptrack -o "$0/$$" "$@"', output]}
    return prefixes[tool]


def run_once(workload: Workload, tool: str, length: float, is_checked: bool) -> Run:
    output, peak = workload.new_folder(), math.nan
    wall_s = workload.run(prefix_of(tool, output), length)
    if tool == OURS or (tool == THEIRS and is_checked):
        peak = our_peak(output) if tool == OURS else their_peak(output)
    shutil.rmtree(output)
    return Run(wall_s, peak)


def sample_once(workload: Workload, tool: str, length: float) -> Parts:
    output = workload.new_folder()
    # On the CPUs and not on the job, where its timers would add to each switch to the recorder.
    perf = ["perf", "record", "--all-cpus", "-g", "--quiet", "--event", "cpu-clock", "--freq",
            round(RATE / length), "--no-buildid-cache", "--no-buildid", "--no-bpf-event",
            "--output", output / "perf.data", "--"]
    run_job([*perf, workload.script, *prefix_of(tool, output)], workload.folder,
            {"LENGTH": f"{length:g}"})
    parts = sampled_parts(output / "perf.data")
    shutil.rmtree(output)
    return parts


def mean_of(values: list[float]) -> Interval:
    middle = statistics.fmean(values)
    margin = student_t(len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))
    return Interval(middle, middle - margin, middle + margin)


def cells(share: Interval) -> tuple[str, str]:
    return percent(share.middle), f"{100 * share.low:.2f} to {100 * share.high:.2f}"


def show_parts(table: Table, title: str, rounds: list[list[float]], most: float | None) -> Interval:
    whole = mean_of([sum(parts) for parts in rounds])
    target = (f"<= {most:.0%}", whole.middle <= most) if most else ("", None)
    table.row(title, *cells(whole), *target)
    for name, values in zip(("in the probes", "in the kernel for them", "in the recorder"),
                            zip(*rounds)):
        table.row("  " + name, *cells(mean_of(list(values))))
    return whole


def measure(options: argparse.Namespace, scratch: Path) -> list[str]:
    for command in "prof-run", "prof-report", "perf", "heaptrack", "heaptrack_print":
        command_path(command)
    if os.geteuid():
        raise Failure("run it as root, since perf must sample the kernel on all CPUs")
    print(f"Load average {os.getloadavg()[0]:.2f}.")
    workload, rounds, sampled = Workload(options.workload, scratch), [], []
    for turn in range(options.repeats):
        print(f"{workload.name}: round {turn + 1} of {options.repeats}", file=sys.stderr)
        order = [PLAIN, OURS, BARE, THEIRS][::-1 if turn % 2 else 1]
        rounds.append({tool: run_once(workload, tool, options.length, not turn) for tool in order})
        sampled.append({tool: sample_once(workload, tool, options.length) for tool in order
                        if tool in (PLAIN, OURS)})

    table, interval = Table(), f"{CONFIDENCE:.0%} interval"
    table.heading(workload.name, "CPU time, by its parts", "Mean", interval)
    added = [[new - old for new, old in zip(runs[OURS], runs[PLAIN])] for runs in sampled]
    show_parts(table, f"--io --heap adds to {PLAIN}", added, MOST_SHARE)
    whole = show_parts(table, f"{OURS} in all", [list(runs[OURS]) for runs in sampled], None)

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
                        help="rounds of six runs, 2 or more (default: 6)")
    parser.add_argument("--length", type=float, default=1, metavar="X",
                        help="run X times the usual number of steps (default: 1)")
    options = parser.parse_args()
    return conclude(lambda scratch: measure(options, scratch))


if __name__ == "__main__":
    sys.exit(main())
