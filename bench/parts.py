"""The whole overhead as the sum of its parts, beside the report's own estimate of it."""
import shutil
import statistics
import time
from functools import cache
from pathlib import Path

import mpi_cost
import openmp_cost
from binutils import output_of
from ends import REST_SECONDS, show_ends
from footprint import MemoryWatch, show_file, show_memory
from runs import DEFAULT_RATE, ROOT, Failure, Table, Workload, build, percent, read_meter, report

MOST_SHARE = 0.005
MOST_SHARE_BY_NAME = {"openfoam": 0.012}
STALL_SECONDS = 3
MPI_REPEATS = 3
LONGEST_STALL = 10  # medians; in a longer gap, something else had the core


def mean_stall(gaps: list[float]) -> float:
    limit = LONGEST_STALL * statistics.median(gaps)
    return statistics.fmean(gap for gap in gaps if gap <= limit)


def stall_ns(scratch: Path, stack_bytes: int) -> float:
    program = build(scratch, "stall.c", ROOT / "src/record/perf_event.c")
    gaps = output_of(program, DEFAULT_RATE, stack_bytes, STALL_SECONDS).split()
    if len(gaps) < DEFAULT_RATE * STALL_SECONDS / 10:
        raise Failure(f"the program that watches the clock saw only {len(gaps)} samples")
    return mean_stall([float(gap) for gap in gaps])


@cache
def mpi_call_ns(scratch: Path) -> float:
    """The mean over the cases of mpi_cost.py, with Open MPI."""
    program = build(scratch, "mpi_calls.c", compiler="mpicc.openmpi")
    profile, added = scratch / "calls", []
    for ranks in (1, 2) * MPI_REPEATS:
        said = output_of(*mpi_cost.LAUNCHERS["openmpi"], "-n", ranks, "prof-run", "-o", profile,
                         program)
        mpi_cost.require_counts(profile)
        shutil.rmtree(profile)
        added += [ns for _, _, ns in mpi_cost.read_cases(said)]
    return statistics.fmean(added)


@cache
def openmp_entry_ns(scratch: Path) -> tuple[float, float]:
    """What each thread of two loses at a region and at a barrier, with GCC's runtime."""
    program = build(scratch, "openmp_calls.c", "-g", "-fopenmp", "-fno-unroll-loops",
                    compiler="gcc")
    profile = scratch / "regions"
    added = openmp_cost.compare({"bare": [program], "ours": ["prof-run", "-o", profile, program]},
                                2, profile)
    regions = ("region", "deep_region", "long_region")
    return statistics.fmean(added[case, "ours"] for case in regions), added["barrier", "ours"]


def show_parts(table: Table, workload: Workload, length: float) -> None:
    folder, scratch, watch = workload.new_folder(), workload.scratch, MemoryWatch()
    profile = folder / "profile"
    time.sleep(REST_SECONDS)
    workload.run([workload.meter, folder / "outer", "prof-run", "-o", profile,
                  workload.meter, folder / "inner"], length, watch)
    outer, inner = read_meter(folder / "outer"), read_meter(folder / "inner")
    program_s = sum(reading.cpu_s for reading in inner.values())
    launcher_s = sum(reading.cpu_s for reading in outer.values()) - program_s
    quality = report(profile, "--ranks")["quality"]
    own = quality["overhead"]
    if own["share"] is None or quality["lost_samples"] or not own["mpi_calls"]:
        raise Failure(f"prof-run did not record all of {workload.name}: {quality['warnings']}")

    stack_bytes, regions = round(own["stack_bytes"]), own["openmp_region_entries"]
    stall, call = stall_ns(scratch, stack_bytes), mpi_call_ns(scratch)
    entry, entries = 0.0, own["openmp_entries"]
    if entries:
        region, barrier = openmp_entry_ns(scratch)
        entry = (regions * region + (entries - regions) * barrier) / entries
    parts = [("Launcher's CPU time", launcher_s, own["recorder_s"] + own["ends_s"]),
             (f"{own['samples']:,} samples x {stall / 1e3:.1f} us, at {stack_bytes / 1e3:.1f} KB",
              own["samples"] * stall / 1e9, own["samples_s"]),
             (f"{own['mpi_calls']:,} MPI calls x {call:.0f} ns", own["mpi_calls"] * call / 1e9,
              own["mpi_s"])]
    if entries:
        parts.append((f"{entries:,} OpenMP entries x {entry:.0f} ns", entries * entry / 1e9,
                      own["openmp_s"]))

    table.heading(workload.name, "overhead by its parts", "measured", "in the report")
    table.row("Program's CPU time; its thread time", f"{program_s:.2f} s",
              f"{own['thread_s']:.2f} s")
    for name, measured_s, estimated_s in parts:
        table.row("  " + name, percent(measured_s / program_s),
                  percent(estimated_s / own["thread_s"]))
    share = sum(seconds for _, seconds, _ in parts) / program_s
    most = MOST_SHARE_BY_NAME.get(workload.name, MOST_SHARE)
    table.row("Whole overhead", percent(share), percent(own["share"]), f"<= {most:.1%}",
              share <= most)
    show_ends(table, outer, inner)
    show_memory(table, watch)
    if length <= 1:  # the target is for the usual length
        show_file(table, profile)
