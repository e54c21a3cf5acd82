"""How to run each profiler, and how to see that it recorded."""
import re
import struct
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from binutils import output_of
from runs import Failure, largest_file, perf_record, report

GPERFTOOLS = "libprofiler.so.0"


class Tool(NamedTuple):
    name: str
    command: Callable[[Path, int], list[object]]  # from a folder for its output, and the rate
    files: str  # the pattern of a rank's output in that folder
    samples: Callable[[Path], int] | None  # a tracer has none


def rankprof_samples(folder: Path) -> int:
    return int(report(folder, "--ranks")["quality"]["samples"])


def perf_samples(folder: Path) -> int:
    texts = (output_of("perf", "report", "--stats", "--input", data)
             for data in folder.glob("*.data"))
    return sum(int(count) for text in texts
               for count in re.findall(r"SAMPLE events: +(\d+)", text)[:1])


def gperftools_command(folder: Path, rate: int) -> list[object]:
    return ["sh", "-c", 'CPUPROFILE="$0/$$.cpu" exec env "$@"', folder,
            f"CPUPROFILE_FREQUENCY={rate}", f"LD_PRELOAD={GPERFTOOLS}"]


def count_gperftools(data: bytes) -> int:
    """A header, then records, are each a count, a length and so many words. A trailer ends them."""
    samples = at = 0
    while at + 24 <= len(data):
        count, length, first = struct.unpack_from("=3Q", data, at)
        if (count, length, first) == (0, 1, 0):
            return samples
        samples += count
        at += 8 * (2 + length)
    raise Failure("gperftools did not finish its profile")


def gperftools_samples(folder: Path) -> int:
    largest_file(folder, "*.cpu*")
    return sum(count_gperftools(file.read_bytes()) for file in folder.glob("*.cpu*"))


def require_trace(folder: Path) -> None:
    with subprocess.Popen(["otf2-print", largest_file(folder, "*/*.otf2")], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as printer:
        found = any(re.match(r'ENTER .*Region: "MPI_', line) for line in printer.stdout or [])
        printer.kill()
    if not found:
        raise Failure("EZTrace saw no MPI call; is --mpi the workload's MPI?")


def tools(mpi: str) -> list[Tool]:
    return [
        Tool("prof-run", lambda folder, rate: ["prof-run", "-F", rate, "-o", folder],
             "*/rank-*.prof", rankprof_samples),
        Tool("perf", lambda folder, rate: perf_record(folder, rate, "--call-graph", "dwarf"),
             "*.data", perf_samples),
        Tool("gperftools", gperftools_command, "*.cpu*", gperftools_samples),
        Tool("EZTrace", lambda folder, _: ["eztrace", "-t", mpi, "-o", folder], "*/*/*.evt", None),
    ]
