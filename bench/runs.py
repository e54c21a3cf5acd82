"""Runs a workload under a profiler, and measures the profiler from outside."""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from binutils import output_of

ROOT = Path(__file__).resolve().parent.parent
POLL_SECONDS = 0.05


class Failure(Exception):
    """The benchmark could not be run."""


@dataclass
class Cost:
    cpu_s: float  # the profiler's, over all ranks
    program_cpu_s: float
    rss_bytes: int  # of the rank that needed most
    file_bytes: int  # likewise


def command_path(name: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise Failure(f"{name} is not on PATH")
    return Path(found).resolve()


def report_rows(profile: Path, *options: str) -> list[dict[str, Any]]:
    return list(json.loads(output_of("prof-report", "--format", "json", *options, profile))["rows"])


def conclude(benchmark: Callable[[Path], list[str]]) -> int:
    """Gives a scratch folder to a benchmark, which returns its misses. Returns the exit status."""
    name = Path(sys.argv[0]).stem
    try:
        with tempfile.TemporaryDirectory(prefix="rankprof-bench.") as scratch:
            missed = benchmark(Path(scratch).resolve())
    except subprocess.CalledProcessError as error:
        print(f"{name}: {error}\n{error.stderr}", file=sys.stderr)
        return 2
    except (Failure, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2
    print("\nMissed: " + "; ".join(missed) if missed else "\nEvery target is met.")
    return 1 if missed else 0


def peak_memory(pid: int, tool: Path) -> dict[tuple[int, int], int]:
    """Peak resident bytes of the processes below `pid` that run the tool, by (topmost, own) pid."""
    peaks = {}
    waiting = [(pid, 0)]
    while waiting:
        pid, topmost = waiting.pop()
        process = Path(f"/proc/{pid}")
        try:
            if (process / "exe").readlink() == tool:
                topmost = topmost or pid
                for kib in re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text()):
                    peaks[topmost, pid] = int(kib) * 1024
            for children in process.glob("task/*/children"):
                waiting += [(int(child), topmost) for child in children.read_text().split()]
        except OSError:
            continue  # It has ended.
    return peaks


class Workload:
    """A folder whose `run` script puts its arguments between mpirun and the application."""

    def __init__(self, folder: Path | None, scratch: Path) -> None:
        self.scratch = scratch
        self.meter, self.dump = scratch / "meter", scratch / "dump"
        # Static, for perf's sake: it unwinds wrongly once it has seen libc at two addresses in one
        # process, before and after an exec.
        output_of("cc", "-O2", "-static", ROOT / "bench/meter.c", "-o", self.meter)
        output_of("cc", "-O2", "-D_GNU_SOURCE", "-I", ROOT / "src", ROOT / "bench/dump.c",
                  *ROOT.glob("src/base/*.c"), *ROOT.glob("src/format/*.c"), "-lz", "-lm",
                  "-o", self.dump)
        self.folder = folder or scratch
        self.script = (folder or ROOT / "examples").resolve() / "run"
        if not folder:
            output_of("mpicc", "-O2", "-g", "-fopenmp", ROOT / "examples/jacobi.c", "-lm",
                      "-o", scratch / "jacobi")

    def run(self, command: list[object], tool: Path | None = None) -> int:
        """Returns the most memory that the tool's processes took for one rank."""
        log = self.scratch / "log"
        peaks: dict[tuple[int, int], int] = {}
        with log.open("w") as output, subprocess.Popen(
                [self.script, *map(str, command)], cwd=self.folder, stdin=subprocess.DEVNULL,
                stdout=output, stderr=output) as job:
            while tool and job.poll() is None:
                peaks.update(peak_memory(job.pid, tool))
                time.sleep(POLL_SECONDS)
        if job.returncode:
            tail = log.read_text(errors="replace")[-2000:]
            raise Failure(f"{self.script} ended with status {job.returncode}:\n{tail}")
        by_rank: dict[int, int] = defaultdict(int)
        for (topmost, _), size in peaks.items():
            by_rank[topmost] += size
        return max(by_rank.values(), default=0)

    def measure(self, command: list[object], tool: Path, output: Path, files: str) -> Cost:
        outer, inner = output.with_suffix(".outer"), output.with_suffix(".inner")
        rss_bytes = self.run([self.meter, outer, *command, self.meter, inner], tool)
        sizes = [file.stat().st_size for file in output.glob(files)]
        if not sizes or not rss_bytes:
            raise Failure(f"{tool.name} was not seen at work; does {self.script} pass on \"$@\"?")
        both, program = (sum(map(float, file.read_text().split())) for file in (outer, inner))
        return Cost(both - program, program, rss_bytes, max(sizes))


def perf_record(output: Path, rate: int, *options: str) -> list[object]:
    """A command that gives each rank a file of its own in a new folder."""
    output.mkdir()
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    event = "cpu-clock:u" if os.geteuid() and paranoid >= 2 else "cpu-clock"
    return ["sh", "-c", 'exec perf record --output "$0/$$.data" "$@"', output, "--quiet",
            "--event", event, "--freq", rate, "--no-buildid-cache",
            # An ordinary user may not ask for the kernel's frames, and they are not needed.
            "--user-callchains", *options, "--"]
