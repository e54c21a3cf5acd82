#!/usr/bin/python3
"""Compares the estimates that need no trace with what the trace of the same launch shows.

Give it profiles of `prof-run --trace`. docs/benchmarks.md has the method. Exit status: 0 if every
target is met, 1 if one is missed, 2 if the benchmark could not be run.
"""
import argparse
import sys
from collections import Counter
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

from runs import Failure, Table, conclude, report

Row = dict[str, Any]

MARGIN = 0.15  # of a wait
FLOOR = 0.005  # of all thread time: a smaller difference misleads nobody
POINTS = 0.02  # of an efficiency
NOTABLE = 0.05  # of all thread time: from there on, the summary names a cause
MOST_SITES = 5


def both_ways(profile: Path, view: str) -> tuple[Row, Row]:
    return report(profile, view), report(profile, view, "--no-trace")


def seconds_by(rows: list[Row], key: Callable[[Row], Hashable]) -> Counter[Any]:
    sums: Counter[Any] = Counter()
    for row in rows:
        sums[key(row)] += row["wait_s"]
    return sums


def site_of(row: Row) -> str:
    place = f"{Path(row['file']).name}:{row['line']}" if row["line"] else row["function"]
    return f"{row['kind']} {row['call']} {place or ''}"


def cause_of(row: Row) -> str:
    return str(row["cause_call"] or row["cause_function"] or row["verdict"])


def compare_waits(table: Table, exact: list[Row], guess: list[Row], thread_s: float) -> None:
    def compare(name: str, exact_s: float, guess_s: float) -> None:
        table.row(name[:47], f"{exact_s:.3f} s", f"{guess_s:.3f} s",
                  f"{(guess_s - exact_s) / exact_s:+5.0%}" if exact_s else "     ",
                  abs(guess_s - exact_s) <= max(MARGIN * exact_s, FLOOR * thread_s))

    compare("all waiting", *(sum(row["wait_s"] for row in rows) for rows in (exact, guess)))
    for key, most in (lambda row: row["kind"], None), (site_of, MOST_SITES):
        truth, guessed = seconds_by(exact, key), seconds_by(guess, key)
        for name, seconds in (truth | guessed).most_common(most):
            if seconds >= FLOOR * thread_s / 5:
                compare(f"  {name}", truth[name], guessed[name])


def compare_causes(table: Table, exact: list[Row], guess: list[Row], thread_s: float) -> None:
    """A cause that either side finds notable must have half as much on the other."""
    truth, guessed = seconds_by(exact, cause_of), seconds_by(guess, cause_of)
    for name, seconds in (truth | guessed).most_common(MOST_SITES):
        if seconds >= FLOOR * thread_s:
            judged = seconds >= NOTABLE * thread_s and name != "unclear"
            table.row(f"  caused by {name}"[:47], f"{truth[name]:.3f} s", f"{guessed[name]:.3f} s",
                      "     ", min(truth[name], guessed[name]) >= seconds / 2 if judged else None)


def compare_efficiencies(table: Table, profile: Path) -> None:
    exact, guess = ({row["metric"]: row for row in answer["rows"]}
                    for answer in both_ways(profile, "--efficiency"))
    for name in "mpi_serialisation", "mpi_transfer":
        truth, guessed = exact[name]["value"], guess[name]["value"]
        if exact[name]["from_trace"] and guessed is not None:
            table.row(name, f"{truth:.1%}", f"{guessed:.1%}", f"{100 * (guessed - truth):+5.1f}",
                      abs(guessed - truth) <= POINTS)


def compare_launch(table: Table, profile: Path) -> None:
    exact, guess = both_ways(profile, "--waits")
    if not any(row["from_trace"] for row in exact["rows"]):
        raise Failure(f"{profile} has no waits from a trace; record it with prof-run --trace. "
                      + "; ".join(exact["quality"]["warnings"]))
    run = exact["run"]
    table.heading(profile.name, f"{run['ranks']} ranks, {run['wall_s']:.1f} s", "trace", "estimate")
    compare_waits(table, exact["rows"], guess["rows"], run["thread_s"])
    compare_causes(table, exact["rows"], guess["rows"], run["thread_s"])
    compare_efficiencies(table, profile)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiles", nargs="+", type=Path, metavar="PROFILE")
    profiles = parser.parse_args().profiles

    def benchmark(_: Path) -> list[str]:
        table = Table()
        for profile in profiles:
            compare_launch(table, profile)
        return table.missed
    return conclude(benchmark)


if __name__ == "__main__":
    sys.exit(main())
