#!/usr/bin/python3
"""Times the prof-report on PATH on very large launches, which crowd.c makes up from a real one.

docs/benchmarks.md has the method. Exit status: 0 if every target is met, 1 if one is missed, 2 if
the benchmark could not be run.
"""
import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from runs import ROOT, Failure, Table, build, command_path, conclude, report, report_rows

VIEWS: dict[str, list[str]] = {
    "--lines": ["--lines"], "--mpi": ["--mpi"], "--waits": ["--waits"], "the summary": []}
MOST_SECONDS, MOST_BYTES, MOST_SECONDS_AGAIN, MOST_GROWTH = 20, 2e9, 2, 12


class Cost(NamedTuple):
    seconds: float
    rss_bytes: int
    text: bytes


def ranks_of(launch: Path) -> int:
    if not any(launch.glob("rank-*.prof")):
        raise Failure(f"{launch} holds no rank files; name one launch's folder")
    return int(report(launch, "--ranks")["quality"]["ranks_present"])


def make_crowd(launch: Path, ranks: int, scratch: Path) -> Path:
    crowd = build(scratch, "crowd.c", ROOT / "src/record/renumber.c", *ROOT.glob("src/base/*.c"),
                  *ROOT.glob("src/format/*.c"), "-lz", "-lm")
    profile = scratch / f"{ranks}-ranks"
    (profile / "launch").mkdir(parents=True)
    (profile / "modules").symlink_to(launch.parent / "modules")
    parts = len(os.sched_getaffinity(0))
    jobs = [subprocess.Popen([crowd, launch, profile / "launch", *map(str, (ranks, part, parts))])
            for part in range(parts)]
    if any([job.wait() for job in jobs]):
        raise Failure("the rank files could not be made")
    os.sync()
    return profile


def ask(profile: Path, options: list[str]) -> Cost:
    start = time.monotonic()
    with subprocess.Popen(["prof-report", *options, str(profile)], stdout=subprocess.PIPE) as job:
        assert job.stdout
        text = job.stdout.read()
        _, job.returncode, usage = os.wait4(job.pid, 0)
    if job.returncode:
        raise Failure(f"prof-report {' '.join(options)} failed")
    return Cost(time.monotonic() - start, usage.ru_maxrss * 1024, text)


def show_costs(table: Table, view: str, large: Path, small: Path) -> None:
    tenth, first, again = (ask(profile, VIEWS[view]) for profile in (small, large, large))
    growth = first.seconds / tenth.seconds
    table.row(f"{view}, s", f"{first.seconds:.1f}", f"{tenth.seconds:.1f}",
              f"at most {MOST_SECONDS}", first.seconds <= MOST_SECONDS)
    table.row(f"  {view}, times as long", f"{growth:.1f}", "", f"at most {MOST_GROWTH}",
              growth <= MOST_GROWTH)
    table.row(f"  {view}, MB", f"{first.rss_bytes / 1e6:.0f}", f"{tenth.rss_bytes / 1e6:.0f}",
              f"at most {MOST_BYTES / 1e6:.0f}", first.rss_bytes <= MOST_BYTES)
    table.row(f"  {view} again, s", f"{again.seconds:.2f}", "", f"at most {MOST_SECONDS_AGAIN}",
              again.seconds <= MOST_SECONDS_AGAIN and again.text == first.text)


def show_answers(table: Table, launch: Path, large: Path, copies: int) -> None:
    """Copies have their original's calls, and its waits as far as fewer meetings can tell."""
    calls = [sum(row["calls"] for row in report_rows(profile, "--mpi"))
             for profile in (large, launch)]
    table.row("MPI calls a group of copies; in the real launch", f"{calls[0] / copies:.0f}",
              f"{calls[1]}", "equal", calls[0] == copies * calls[1])
    waits = [sum(row["wait_s"] for row in report_rows(profile, "--waits"))
             for profile in (large, launch)]
    table.row("Seconds of waiting, likewise", f"{waits[0] / copies:.2f}", f"{waits[1]:.2f}")


def measure(options: argparse.Namespace, scratch: Path) -> list[str]:
    command_path("prof-report")
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    table = Table()
    for launch in [Path(path).resolve() for path in options.launches]:
        real = ranks_of(launch)
        copies = options.ranks // real
        large, small = (make_crowd(launch, max(count, 1) * real, scratch)
                        for count in (copies, round(copies / 10)))
        size = sum(file.stat().st_size for file in large.glob("launch/*"))
        table.heading(launch.parent.name, f"{size / 1e6:.0f} MB", f"{copies * real} ranks",
                      "a tenth")
        for view in VIEWS:
            show_costs(table, view, large, small)
        show_answers(table, launch, large, copies)
        for profile in large, small:
            shutil.rmtree(profile)
    return table.missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("launches", nargs="+", type=Path, metavar="LAUNCH",
                        help="the folder of a finished launch, such as prof.out/openmpi-ee6f334bf3")
    parser.add_argument("--ranks", type=int, default=32768, metavar="N", help="default: 32768")
    options = parser.parse_args()
    if options.ranks < 1000:
        parser.error("--ranks must be 1000 or more")
    return conclude(lambda scratch: measure(options, scratch))


if __name__ == "__main__":
    sys.exit(main())
