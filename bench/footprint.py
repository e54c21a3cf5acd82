"""The launcher's memory and the rank file's size, and how they grow with time."""
import re
import sys
from collections import Counter
from pathlib import Path

from runs import Failure, Table, Workload, build, command_path, largest_file, run_job

MOST_RSS_BYTES = 32e6
MOST_RSS_GROWTH_BYTES = 1e6
MOST_FILE_BYTES = 64e3
MOST_FILE_GROWTH = 3
LONGER = 10
LEAST_LONGER = 7  # start-up does not grow, and a machine's speed varies
THREADS = 64
THREADS_SECONDS = 60  # the timeline and the tags take some 20 s to reach their limits
FEWEST_READINGS = 4


def resident_bytes(smaps: str) -> int:
    """Of all mappings but perf's rings."""
    mappings = re.findall(r"^[0-9a-f]+-[0-9a-f]+ (.*)\n(?:.*\n)*?Rss: +(\d+) kB", smaps, re.M)
    return 1024 * sum(int(kib) for name, kib in mappings if not name.endswith("[perf_event]"))


class MemoryWatch:
    """Reads the memory of each rank's launcher processes, and keeps the largest rank's."""

    def __init__(self) -> None:
        self.launcher = command_path("prof-run")
        self.readings: list[int] = []

    def __call__(self, job: int) -> None:
        by_rank: Counter[int] = Counter()
        waiting = [(job, 0)]
        while waiting:
            pid, topmost = waiting.pop()
            process = Path(f"/proc/{pid}")
            try:
                if (process / "exe").readlink() == self.launcher:
                    topmost = topmost or pid
                    by_rank[topmost] += resident_bytes((process / "smaps").read_text())
                elif topmost:
                    continue
                for children in process.glob("task/*/children"):
                    waiting += [(int(child), topmost) for child in children.read_text().split()]
            except OSError:
                continue  # It has ended.
        if by_rank:
            self.readings.append(max(by_rank.values()))

    def peak(self, share: float = 1) -> int:
        """In the first part of the run."""
        if len(self.readings) < FEWEST_READINGS:
            raise Failure("the run was too short to read the launcher's memory")
        return max(self.readings[:round(share * len(self.readings))])


def megabytes(size: float) -> str:
    return f"{size / 1e6:.1f} MB"


def rank_file_bytes(profile: Path) -> int:
    return largest_file(profile, "*/rank-*.prof").stat().st_size


def show_memory(table: Table, watch: MemoryWatch) -> None:
    table.row("Launcher's memory besides rings", megabytes(watch.peak()), "",
              f"<= {MOST_RSS_BYTES / 1e6:g} MB", watch.peak() <= MOST_RSS_BYTES)


def show_file(table: Table, profile: Path) -> None:
    size = rank_file_bytes(profile)
    table.row("Largest rank's file", f"{size / 1e3:.1f} KB", "", f"<= {MOST_FILE_BYTES / 1e3:g} KB",
              size <= MOST_FILE_BYTES)


def show_many_threads(table: Table, scratch: Path, length: float) -> None:
    program, watch = build(scratch, "openmp_team.c", "-g", "-fopenmp"), MemoryWatch()
    seconds = THREADS_SECONDS * length
    run_job(["prof-run", "-o", scratch / "team", program, seconds], scratch,
            {"OMP_NUM_THREADS": str(THREADS), "OMP_WAIT_POLICY": "passive"}, watch)
    table.heading("", f"{THREADS} OpenMP threads for {seconds:g} s")
    show_memory(table, watch)
    table.row("  in the first quarter", megabytes(watch.peak(1 / 4)))
    growth = watch.peak() - watch.peak(1 / 2)
    table.row("Growth of memory in the second half", megabytes(growth), "",
              f"<= {MOST_RSS_GROWTH_BYTES / 1e6:g} MB", growth <= MOST_RSS_GROWTH_BYTES)


def show_growth(table: Table, workload: Workload, length: float) -> None:
    seconds, sizes, peaks = [], [], []
    for factor in 1, LONGER:
        print(f"{workload.name}: LENGTH={factor * length:g}", file=sys.stderr)
        profile, watch = workload.new_folder(), MemoryWatch()
        seconds.append(workload.run(["prof-run", "-o", profile], factor * length, watch))
        sizes.append(rank_file_bytes(profile))
        peaks.append(watch.peak())
    table.heading(workload.name, "growth", "usual", f"{LONGER} x steps")
    table.row("Wall time", f"{seconds[0]:.1f} s", f"{seconds[1]:.1f} s")
    table.row("Launcher's memory besides rings", megabytes(peaks[0]), megabytes(peaks[1]))
    table.row("Largest rank's file", f"{sizes[0] / 1e3:.1f} KB", f"{sizes[1] / 1e3:.1f} KB")
    longer, larger = seconds[1] / seconds[0], sizes[1] / sizes[0]
    table.row("Growth of the run", "", f"{longer:.1f} x", f">= {LEAST_LONGER} x",
              longer >= LEAST_LONGER)
    table.row("Growth of the file", "", f"{larger:.2f} x", f"<= {MOST_FILE_GROWTH} x",
              larger <= MOST_FILE_GROWTH)
