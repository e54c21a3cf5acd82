#!/usr/bin/python3
"""Splits LAMMPS's box unevenly and evenly, and compares prof-report --waits with its own timers.

docs/benchmarks.md has the method. Exit status: 0 if every target is met, 1 if one is missed, 2 if
the benchmark could not be run.
"""
import argparse
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from binutils import output_of
from runs import Failure, command_path, conclude, report_rows

MARGIN = 0.15
PAIR = "PairLJCut::compute"

INPUT = """\
units lj
atom_style atomic
processors 2 1 1
lattice fcc 0.8442
region box block 0 20 0 20 0 20
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neighbor 0.3 bin
neigh_modify delay 0 every 20 check no
fix 1 all nve
balance 0.9 x {cut}
timer {timer}
run {steps}
"""


@dataclass
class Outcome:
    loop_s: float
    sections: dict[str, tuple[float, float]]  # by LAMMPS's timers: one rank's time, the other's
    waits: list[dict[str, Any]]

    def blamed_s(self, function: str) -> float:
        return float(sum(row["wait_s"] for row in self.waits
                         if row["verdict"] == "code" and function in row["cause_function"]))


def run(cut: float, timer: str, steps: int, scratch: Path) -> Outcome:
    """Rank 0 gets the box up to `cut`, a fraction."""
    script, profile = scratch / f"in.{cut}", scratch / f"profile.{cut}"
    script.write_text(INPUT.format(cut=cut, timer=timer, steps=steps))
    said = output_of("mpirun.openmpi", "--allow-run-as-root", "-n", 2, "prof-run", "-o", profile,
                     "lmp", "-in", script, "-log", "none")
    loop = re.search(r"^Loop time of (\S+) on 2 procs", said, re.MULTILINE)
    sections = re.findall(r"^(\w+) +\| +([\d.e-]+) +\| +\S+ +\| +(\S+) +\|", said, re.MULTILINE)
    if not loop or not sections:
        raise Failure(f"LAMMPS printed no timing breakdown for two ranks:\n{said[-2000:]}")
    return Outcome(float(loop[1]),
                   {name: (float(least), float(most)) for name, least, most in sections},
                   report_rows(profile, "--waits"))


def agree(what: str, ours: float, whose: str, theirs: float) -> bool:
    met = abs(ours / theirs - 1) <= MARGIN
    print(f"  {what:20}{ours:6.2f} s; {whose:28}{theirs:6.2f} s; ratio {ours / theirs:.2f}"
          f"{'' if met else '  MISSED'}")
    return met


def judge_uneven(outcome: Outcome, loaded: int) -> list[str]:
    first = outcome.waits[0] if outcome.waits else {}
    cause = first.get("cause_function"), first.get("cause_ranks")
    print(f"Rank {loaded} loaded, {outcome.loop_s:.2f} s: first cause {cause[0]}, ranks {cause[1]}")
    missed = []
    if PAIR not in str(cause[0]) or cause[1] != [loaded]:
        missed.append(f"the cause with rank {loaded} loaded")
    waited_s = sum(row["wait_s"] for row in outcome.waits if row["ranks"] == [1 - loaded])
    for what, ours, section in [("blamed on Pair", outcome.blamed_s(PAIR), "Pair"),
                                ("waited in all", waited_s, "Comm")]:
        least, most = outcome.sections[section]
        if not agree(what, ours, f"the ranks' {section} differs by", most - least):
            missed.append(f"seconds {what} with rank {loaded} loaded")
    return missed


def judge_even(outcome: Outcome) -> list[str]:
    """The cores' speeds vary from step to step, which only LAMMPS's Sync timer shows."""
    print(f"Even, {outcome.loop_s:.2f} s")
    waited_s = sum(row["wait_s"] for row in outcome.waits if "Timer" in (row["function"] or ""))
    met = agree("waited at barriers", waited_s, "the ranks' Sync adds up to",
                sum(outcome.sections["Sync"]))
    return [] if met else ["seconds waited with an even split"]


def measure(steps: int, scratch: Path) -> list[str]:
    for command in "prof-run", "prof-report", "lmp", "mpirun.openmpi":
        command_path(command)
    print(f"Load average {os.getloadavg()[0]:.2f}.\n")
    return [*judge_uneven(run(0.7, "nosync", steps, scratch), 0),
            *judge_uneven(run(0.3, "nosync", steps, scratch), 1),
            *judge_even(run(0.5, "sync", steps, scratch))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=400, help="of each run (default: 400)")
    options = parser.parse_args()
    if options.steps < 1:
        parser.error("--steps must be 1 or more")
    return conclude(lambda scratch: measure(options.steps, scratch))


if __name__ == "__main__":
    sys.exit(main())
