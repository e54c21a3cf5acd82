"""Runs a workload under a profiler, and measures the profiler from outside."""
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from binutils import output_of

ROOT = Path(__file__).resolve().parent.parent
POLL_SECONDS = 0.5
DEFAULT_RATE = 293


class Failure(Exception):
    """The benchmark could not be run."""


class Reading(NamedTuple):
    """What meter.c says of one rank."""
    cpu_s: float
    start_s: float
    end_s: float


class Table:
    """Prints rows of two figures and a target, and keeps the names of those that miss it."""

    def __init__(self) -> None:
        self.missed: list[str] = []
        self.subject = ""

    def heading(self, subject: str, text: str, one: str = "", other: str = "") -> None:
        self.subject = f"{subject}: " if subject else ""
        print()
        self.row(self.subject + text, one, other)

    def row(self, name: str, one: str = "", other: str = "", target: str = "",
            met: bool | None = None) -> None:
        verdict = "" if met is None else "  met" if met else "  MISSED"
        print(f"{name:48}{one:>11} {other:>15}   {target}{verdict}".rstrip(), flush=True)
        if met is not None and not met:
            self.missed.append(self.subject + name.strip())


def percent(share: float) -> str:
    return f"{100 * share:.2f}%"


def command_path(name: str) -> Path:
    found = shutil.which(name)
    if not found:
        raise Failure(f"{name} is not on PATH")
    return Path(found).resolve()


def report(profile: Path, *options: str) -> dict[str, Any]:
    return dict(json.loads(output_of("prof-report", "--format", "json", *options, profile)))


def report_rows(profile: Path, *options: str) -> list[dict[str, Any]]:
    return list(report(profile, *options)["rows"])


def largest_file(folder: Path, pattern: str) -> Path:
    files = list(folder.glob(pattern))
    if not files:
        raise Failure(f"the profiler wrote no {pattern}; does the run script pass on \"$@\"?")
    return max(files, key=lambda file: file.stat().st_size)


@cache
def build(scratch: Path, source: str, *flags: object, compiler: str = "cc") -> Path:
    """Compiles a file of bench/, once."""
    program = scratch / Path(source).stem
    output_of(compiler, "-O2", "-D_GNU_SOURCE", "-I", ROOT / "src", ROOT / "bench" / source, *flags,
              "-o", program)
    return program


def read_meter(file: Path) -> dict[int, Reading]:
    """By the process id of the rank's outermost meter."""
    if not file.exists():
        raise Failure("the meter did not run; does the run script pass on \"$@\"?")
    lines = map(str.split, file.read_text().splitlines())
    return {int(pid): Reading(*map(float, numbers)) for pid, *numbers in lines}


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


def run_job(command: list[object], folder: Path, settings: dict[str, str],
            watch: Callable[[int], None] | None = None) -> float:
    """Returns the wall time. `watch` is called with the job's process id now and then."""
    with tempfile.TemporaryFile() as log:
        start = time.monotonic()
        with subprocess.Popen([str(word) for word in command], cwd=folder,
                              env=os.environ | settings, stdin=subprocess.DEVNULL, stdout=log,
                              stderr=log) as job:
            while watch and job.poll() is None:
                watch(job.pid)
                time.sleep(POLL_SECONDS)
        seconds = time.monotonic() - start
        if job.returncode:
            log.seek(0)
            tail = log.read()[-2000:].decode(errors="replace")
            raise Failure(f"{command[0]} ended with status {job.returncode}:\n{tail}")
    return seconds


class Workload:
    """A folder whose `run` script puts its arguments between mpirun and the application.

    The script may scale its number of steps by $LENGTH.
    """

    def __init__(self, folder: Path | None, scratch: Path) -> None:
        self.scratch = scratch
        # Static, for perf's sake: it unwinds wrongly once it has seen libc at two addresses in one
        # process, before and after an exec.
        self.meter = build(scratch, "meter.c", "-static")
        self.folder = folder or scratch
        self.script = (folder or ROOT / "examples").resolve() / "run"
        self.name = self.script.parent.name
        if not os.access(self.script, os.X_OK):
            raise Failure(f"{self.script} is not a script that can be run")
        if not folder:
            output_of("mpicc", "-O2", "-g", "-fopenmp", ROOT / "examples/jacobi.c", "-lm",
                      "-o", scratch / "jacobi")

    def run(self, command: list[object], length: float = 1,
            watch: Callable[[int], None] | None = None) -> float:
        """Returns the wall time."""
        return run_job([self.script, *command], self.folder, {"LENGTH": f"{length:g}"}, watch)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))


def perf_record(output: Path, rate: int, *options: str) -> list[object]:
    """A command that gives each rank a file of its own in that folder."""
    output.mkdir(exist_ok=True)
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    event = "cpu-clock:u" if os.geteuid() and paranoid >= 2 else "cpu-clock"
    return ["sh", "-c", 'exec perf record --output "$0/$$.data" "$@"', output, "--quiet",
            "--event", event, "--freq", rate, "--no-buildid-cache", "--no-bpf-event",
            # An ordinary user may not ask for the kernel's frames, and they are not needed.
            "--user-callchains", *options, "--"]
