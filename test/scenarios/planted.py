"""What the tests of planted faults share: building, recording, and judging a report."""
import functools
import os
from dataclasses import dataclass

import pytest

from harness import Bench, line_of

CORES = sorted(os.sched_getaffinity(0))
SUFFIXES = {"c": ".c", "fortran": ".F90"}
# gfortran would merge these small procedures into one, and like calls on different lines too.
FORTRAN_FLAGS = ["-ffree-line-length-none", "-fno-inline", "-fno-optimize-sibling-calls",
                 "-fno-crossjumping", "-fno-tree-tail-merge"]
FAULT = 0.2  # of a step, as in planted.h
MARGIN = 0.15
RATE = 2000
CALM = 0.04  # of a run may be noise. At this rate, the recorder alone takes about half of that.
FAIR = 0.1  # beyond this, a run is made again
ATTEMPTS = 3

needs_two_cores = pytest.mark.skipif(len(CORES) < 2, reason="nobody waits in parallel on one core")


def variants(cases, libraries, extras=()):
    """Each case in both languages and with both libraries.

    Without --every-variant, a case runs in one variant. They take turns, so that all are used.
    The `extras` do not run at all then.
    """
    one, other = libraries
    order = [("c", one), ("fortran", other), ("fortran", one), ("c", other)]
    found = []
    for i, (name, case) in enumerate(cases.items()):
        usual = None if name in extras else i % 4
        found += [pytest.param(case, *variant, id="-".join([name, *variant]),
                               marks=[] if j == usual else pytest.mark.every_variant)
                  for j, variant in enumerate(order)]
    return found


def builder(tmp_path_factory, build):
    """Wraps build(bench, language, library) so that each program is built once."""
    return functools.cache(lambda *variant: build(Bench(tmp_path_factory.mktemp("-".join(variant))),
                                                  *variant))


@dataclass
class Truth:
    """What a program measured of itself, in seconds."""

    waited: float  # where the fault makes it wait
    planned: float  # the same, had nothing else delayed anyone
    queued: float  # for a CPU
    length: float  # of the run, roughly

    @property
    def noise(self):
        return abs(self.waited - self.planned) + self.queued

    @property
    def calm(self):
        return self.noise < CALM * self.length


def record_calmly(bench, record):
    """Calls record(folder) again if the program says it was disturbed; never on a report's word."""
    runs = []
    while len(runs) < ATTEMPTS and not any(truth.noise < FAIR * truth.length for truth, _ in runs):
        folder = f"attempt{len(runs)}"
        runs.append((record(folder), folder))
    truth, folder = min(runs, key=lambda run: run[0].noise)
    if truth.noise > FAULT * truth.length:
        pytest.skip(f"in {ATTEMPTS} runs, this machine delayed the program more than the fault did")
    # Pytest shows this when a test fails.
    print(truth, bench.folder / folder, bench.text("--waits", folder).stdout, sep="\n")
    if truth.calm and not truth.planned:
        assert not [r for r in bench.report(folder)["rows"] if r["cause_function"]]
    return truth, bench.report("--waits", folder)["rows"]


def seconds(rows, **keys):
    return sum(row["wait_s"] for row in rows if keys.items() <= row.items())


def plain(function):
    """Without a Fortran module."""
    return function and function.split("::")[-1]


def check_place(row, source, marker, prefix=""):
    assert str(row[prefix + "file"]).endswith("/" + source) or row[prefix + "file"] == source
    assert row[prefix + "line"] == line_of(source, marker)


def check_cause(row, source, function, marker):
    assert (row["verdict"], plain(row["cause_function"])) == ("code", function)
    check_place(row, source, marker, "cause_")


def check_cost(rows, truth, culprit):
    """`rows` are those of the planted wait. They add up to it, and the culprit has nearly all."""
    error = sum((r["wait_s"] * r["share_error"] / r["share"]) ** 2
                for r in rows if r["share"] and r["share_error"]) ** 0.5
    # A report cannot excuse itself with any error that it likes.
    margin = min(max(MARGIN * truth.waited, 3 * error), 2 * MARGIN * truth.waited)
    slack = 0 if truth.calm else truth.queued
    assert seconds(rows) == pytest.approx(truth.waited, abs=margin + slack)
    blamed = seconds(r for r in rows if plain(r["cause_function"]) == culprit)
    excused = min(seconds(rows, verdict="no_cpu"), truth.queued)
    assert blamed + excused > min(truth.waited, truth.planned) - margin - slack


def check_innocent(rows, truth, culprit=None):
    """No other code is blamed, but for the start and the end, which the fault does not set."""
    start = ("main", "planted_mpi", "planted_openmp", "team_queued_s", "queued_s")
    others = [r for r in rows if r["verdict"] == "code" and plain(r["cause_function"]) != culprit]
    wronged = [r for r in others
               if plain(r["cause_function"]) not in start and r["call"] != "MPI_Finalize"]
    # A disturbance does make someone late, in whatever code it meets.
    allowed = min(truth.noise, 0.02 * truth.length) if truth.calm else 2 * truth.noise
    assert seconds(wronged) <= allowed, wronged
    assert seconds(others) < 0.02 * truth.length + truth.noise, others
