"""Wall time beside other profilers: of the run, and of the report."""
import shutil
import statistics
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

from estimates import CONFIDENCE, paired_ratio
from peers import Tool, gperftools_command, gperftools_samples, require_trace
from runs import (DEFAULT_RATE, Failure, Table, Workload, build, largest_file, perf_record,
                  read_meter, run_job)

RATE_TRIAL_SECONDS = 2
CLOSE_TO_RATE = 0.95
LEAST_OF_RATE = 0.5
REPORTS = 3


@cache
def common_rate(scratch: Path, meter: Path) -> int:
    """prof-run's, unless gperftools falls short of it: its timer waits for the kernel's tick."""
    folder = scratch / "rate"
    folder.mkdir()
    program = build(scratch, "openmp_team.c", "-g", "-fopenmp")
    run_job([meter, folder / "meter", *gperftools_command(folder, DEFAULT_RATE), program,
             RATE_TRIAL_SECONDS], scratch, {"OMP_NUM_THREADS": "1"})
    [reading] = read_meter(folder / "meter").values()
    rate = gperftools_samples(folder) / reading.cpu_s
    print(f"\nAsked for {DEFAULT_RATE} Hz, gperftools takes {rate:.0f} samples a CPU second.")
    return DEFAULT_RATE if rate >= CLOSE_TO_RATE * DEFAULT_RATE else round(rate)


def turn_order(tools: list[Tool], turn: int) -> list[Tool | None]:
    """The bare run, None, is in the middle. Each tool comes before it and after it in turn."""
    shift = turn // 2 % len(tools)
    order: list[Tool | None] = [*tools[shift:], *tools[:shift]]
    order.insert(len(order) // 2, None)
    return order[::-1] if turn % 2 else order


def check_output(tool: Tool, folder: Path, rate: int, cpu_s: float) -> float:
    """Returns the rate that it achieved."""
    if not tool.samples:
        require_trace(folder)
        return 0
    achieved = tool.samples(folder) / cpu_s
    if achieved < LEAST_OF_RATE * rate:
        raise Failure(f"{tool.name} took only {achieved:.0f} samples a CPU second, not {rate}")
    return achieved


def show_pairs(table: Table, workload: Workload, tools: list[Tool], pairs: int,
               length: float) -> None:
    rate = common_rate(workload.scratch, workload.meter)
    bare: list[float] = []
    times, rates, sizes = (defaultdict[str, list[float]](list) for _ in range(3))
    for turn in range(pairs):
        print(f"{workload.name}: turn {turn + 1} of {pairs}", file=sys.stderr)
        for tool in turn_order(tools, turn):
            folder = workload.new_folder()
            output = folder / "output"
            output.mkdir()
            seconds = workload.run([*(tool.command(output, rate) if tool else []), workload.meter,
                                    folder / "meter"], length)
            (times[tool.name] if tool else bare).append(seconds)
            if tool:
                cpu_s = sum(reading.cpu_s for reading in read_meter(folder / "meter").values())
                sizes[tool.name].append(largest_file(output, tool.files).stat().st_size)
                rates[tool.name].append(check_output(tool, output, rate, cpu_s))
            shutil.rmtree(folder)

    table.heading(workload.name, f"wall time at {rate} Hz, {pairs} pairs", "to bare",
                  f"{CONFIDENCE:.0%} interval")
    table.row(f"Bare, LENGTH={length:g}", f"{statistics.median(bare):.2f} s",
              f"{min(bare):.2f} - {max(bare):.2f}", "(the range)")
    for name in (tool.name for tool in tools):
        ratio, achieved = paired_ratio(times[name], bare), statistics.median(rates[name])
        sampling = f"{achieved:.0f} Hz" if achieved else "MPI trace"
        table.row(f"{name:12}{sampling:>9}{statistics.median(sizes[name]) / 1e3:12,.0f} KB a rank",
                  f"{ratio.middle:.3f}", f"{ratio.low:.3f} - {ratio.high:.3f}")


def show_report(table: Table, workload: Workload, length: float) -> None:
    profile, recorded = workload.new_folder(), workload.new_folder()
    workload.run(["prof-run", "-o", profile], length)
    workload.run([*perf_record(recorded, DEFAULT_RATE, "--call-graph", "dwarf"), workload.meter,
                  recorded / "meter"], length)
    ours, perfs = [], []
    for _ in range(REPORTS):
        # A new copy and a new home, so that nothing is left from an earlier report.
        home = workload.new_folder()
        shutil.copytree(profile, home / "profile")
        fresh = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "DEBUGINFOD_URLS": ""}
        ours.append(run_job(["prof-report", "--functions", "profile"], home, fresh))
        perfs.append(run_job(["perf", "report", "--stdio", "--no-inline", "--call-graph", "none",
                              "--input", largest_file(recorded, "*.data")], home, fresh))
    our_s, perf_s = statistics.median(ours), statistics.median(perfs)
    table.heading(workload.name, f"the report, median of {REPORTS}", "all ranks", "perf, one")
    table.row("Time to list the functions", f"{our_s:.2f} s", f"{perf_s:.2f} s", "faster",
              our_s < perf_s)
