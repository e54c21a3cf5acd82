"""The time that prof-run adds to a start and an exit."""
import statistics
import time
from pathlib import Path

from runs import Reading, Table, command_path, run_job

MOST_SECONDS = 0.030
REPEATS = 5
# A second after its last perf event, the kernel takes its hooks out. Putting them back takes time.
REST_SECONDS = 1.2


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.1f} ms"


def judge(table: Table, name: str, seconds: float, detail: str = "") -> None:
    table.row(name, milliseconds(seconds), detail, f"<= {1e3 * MOST_SECONDS:g} ms",
              seconds <= MOST_SECONDS)


def show_ends(table: Table, outer: dict[int, Reading], inner: dict[int, Reading]) -> None:
    """From meters around the launcher and around the program."""
    start = max(inner[rank].start_s - outer[rank].start_s for rank in outer)
    end = max(outer[rank].end_s - inner[rank].end_s for rank in outer)
    judge(table, "Added start and exit time", start + end)
    table.row("  start, of the slowest rank", milliseconds(start))
    table.row("  exit", milliseconds(end))


def show_empty_run(table: Table, scratch: Path) -> None:
    """This takes in the loading of the probe, which a meter counts as the program's."""
    program = command_path("true")

    def added() -> float:
        return (run_job(["prof-run", "-o", scratch / "empty", program], scratch, {})
                - run_job([program], scratch, {}))

    rested, repeated = [], []
    for _ in range(REPEATS):
        time.sleep(REST_SECONDS)
        rested.append(added())
        repeated.append(added())
    table.heading("", f"A program that does nothing, median of {REPEATS}")
    judge(table, "Added start and exit time", statistics.median(rested))
    table.row("  straight after another run", milliseconds(statistics.median(repeated)))
