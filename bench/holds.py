"""How long the launcher takes a core at once, from the kernel's records of context switches."""
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain

from binutils import output_of
from estimates import percentile
from runs import Failure, Table, Workload

MOST_SECONDS = 200e-6
STARTUP_SECONDS = 1.0
LEAST_BREAK_SECONDS = 20e-6  # a shorter one gives the program next to nothing
FEWEST_HOLDS = 10
RECORD = re.compile(r"^ *(\d+)/(\d+) +([\d.]+): +PERF_RECORD_([A-Z]+)(.*)$", re.MULTILINE)


@dataclass
class Holds:
    """Seconds."""
    early: list[float] = field(default_factory=list)
    later: list[float] = field(default_factory=list)


def read_holds(text: str, holds: Holds) -> None:
    """Adds one rank's, from the output of `perf script`.

    The launcher is the first process, and all below it that never call exec. What it does once
    the program has ended is exit time.
    """
    records = [(int(pid), int(tid), float(time), kind, rest)
               for pid, tid, time, kind, rest in RECORD.findall(text) if float(time)]
    if any(kind == "LOST" for _, _, _, kind, _ in records):
        raise Failure("perf lost records of context switches")
    execs = [(pid, time) for pid, _, time, kind, rest in records
             if kind == "COMM" and rest.startswith(" exec")]
    if len(execs) < 2:
        raise Failure("perf did not see prof-run start a program")
    first, start = execs[0]
    program = {pid for pid, _ in execs} - {first}
    for pid, _, _, kind, rest in records:
        if kind == "FORK" and pid in program:
            program.add(int(re.findall(r"\d+", rest)[0]))
    end = max(time for pid, _, time, _, _ in records if pid in program)

    spans: dict[int, list[list[float]]] = defaultdict(list)
    for pid, tid, time, kind, rest in records:
        if pid in program or kind not in ("SWITCH", "EXIT") or time > end:
            continue
        own = spans[tid]
        if rest.split()[0] != "IN":
            if own:
                own[-1][1] = time
        elif not own or time - own[-1][1] >= LEAST_BREAK_SECONDS:
            own.append([time, time])
    for began, ended in chain.from_iterable(spans.values()):
        if ended > began:
            (holds.early if began < start + STARTUP_SECONDS else holds.later).append(ended - began)


def show_holds(table: Table, workload: Workload, length: float) -> None:
    folder = workload.new_folder()
    workload.run(["sh", "-c", 'exec perf record --output "$0/$$.data" "$@"', folder, "--quiet",
                  "--event", "dummy:u", "--switch-events", "--mmap-pages", 64, "--no-buildid",
                  "--no-bpf-event", "--", "prof-run", "-o", folder / "profile"], length)
    holds = Holds()
    for data in folder.glob("*.data"):
        read_holds(output_of("perf", "script", "--input", data, "--fields", "pid,tid,time", "--ns",
                             "--show-switch-events", "--show-task-events", "--show-lost-events"),
                   holds)
    if len(holds.later) < FEWEST_HOLDS:
        raise Failure(f"the launcher ran only {len(holds.later)} times after start-up; use a "
                      "longer workload")

    def row(name: str, share: float, target: str = "", met: bool | None = None) -> None:
        later, early = (1e6 * percentile(each, share) for each in (holds.later, holds.early))
        table.row(name, f"{later:,.0f} us", f"{early:,.0f} us", target, met)

    table.heading(workload.name, "the launcher on a core", "after 1 s", "before")
    table.row("Times", f"{len(holds.later):,}", f"{len(holds.early):,}")
    row("Median hold", 0.5)
    row("99th percentile of holds", 0.99, f"<= {1e6 * MOST_SECONDS:g} us",
        percentile(holds.later, 0.99) <= MOST_SECONDS)
    row("Longest hold", 1)
