#!/usr/bin/python3
"""Measures what prof-run adds to an OpenMP region, barrier and critical section.

docs/benchmarks.md has the method. Exit status: 0 if every target is met, 1 if one is missed, 2 if
the benchmark could not be run.
"""
import argparse
import os
import shutil
import signal
import statistics
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from binutils import output_of
from runs import ROOT, Failure, command_path, conclude, report_rows

MOST_NS = 100
TURNS = 21
COMPILERS = {"libgomp": "gcc", "libomp": "clang"}


class Runner:
    """A run of openmp_calls.c. It is stopped between its turns, since its idle threads spin."""

    def __init__(self, stack: ExitStack, threads: int, *command: object) -> None:
        settings = {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "active",
                    "OMP_PROC_BIND": "true"}
        self.job = stack.enter_context(subprocess.Popen(
            [str(word) for word in command], env=os.environ | settings, text=True, bufsize=1,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.pid = int(self._read()[0])
        stack.callback(self._resume)
        os.kill(self.pid, signal.SIGSTOP)

    def _read(self) -> list[str]:
        assert self.job.stdout and self.job.stderr
        words: list[str] = self.job.stdout.readline().split()
        if not words:
            raise Failure(f"the program ended early:\n{self.job.stderr.read()}")
        return words

    def _resume(self) -> None:
        if self.job.poll() is None:
            os.kill(self.pid, signal.SIGCONT)

    def take_turn(self) -> dict[str, float]:
        """Nanoseconds by case."""
        print(file=self.job.stdin)
        self._resume()
        words = self._read()
        os.kill(self.pid, signal.SIGSTOP)
        return dict(zip(words[::2], map(float, words[1::2])))

    def finish(self) -> int:
        """Returns how many regions it has opened."""
        self._resume()
        return int(self.job.communicate()[0])


def compare(commands: dict[str, list[object]], threads: int,
            output: Path) -> dict[tuple[str, str], float]:
    """By case and tool, the median of what the tool adds; and for "bare", that of the time."""
    with ExitStack() as stack:
        runners = {tool: Runner(stack, threads, *command) for tool, command in commands.items()}
        turns = [{tool: runner.take_turn() for tool, runner in runners.items()}
                 for _ in range(TURNS)]
        opened = {tool: runner.finish() for tool, runner in runners.items()}["ours"]
    # A probe that had stepped aside would be cheap.
    for thread in range(threads):
        rows = report_rows(output, "--openmp", "--thread", str(thread))
        seen = sum(row["calls"] or 0 for row in rows)
        if seen != opened:
            raise Failure(f"prof-run saw {seen} of {opened} regions in thread {thread}")
    shutil.rmtree(output)
    return {(case, tool): statistics.median(
                turn[tool][case] - (0 if tool == "bare" else turn["bare"][case]) for turn in turns)
            for case in turns[0]["bare"] for tool in commands}


def time_cases(runtime: str, threads: int, repeats: int, scratch: Path) -> list[str]:
    """Prints a row for each case, and returns those that miss the target."""
    program, control, output = scratch / "calls", scratch / "control", scratch / "output"
    # Unrolled, a case would be 32 places in the code and not one.
    build = [COMPILERS[runtime], "-O2", "-g", "-fopenmp", "-fno-unroll-loops",
             ROOT / "bench/openmp_calls.c"]
    output_of(*build, "-o", program)
    output_of(*build, "-o", control, *(["-DEMPTY_TOOL"] if runtime == "libomp" else []))
    commands: dict[str, list[object]] = {"bare": [program], "control": [control],
                                         "ours": ["prof-run", "-o", output, program]}
    runs = [compare(commands, threads, output) for _ in range(repeats)]
    missed = []
    for case in [case for case, tool in runs[0] if tool == "ours"]:
        ns = {tool: statistics.median(run[case, tool] for run in runs) for tool in commands}
        low, _, high = statistics.quantiles(run[case, "ours"] for run in runs)
        is_region = case.endswith("region")
        met = not is_region or ns["ours"] / threads <= MOST_NS
        each = f"{ns['ours'] / threads:12.0f}" if is_region else ""
        print(f"{runtime:9}{threads:7}  {case:13}{ns['bare']:7.0f}{ns['control']:9.0f}"
              f"{ns['ours']:10.0f}{low:7.0f} to{high:5.0f}{each}{'' if met else '  MISSED'}",
              flush=True)
        if not met:
            missed.append(f"{case} on {runtime} in a team of {threads}")
    return missed


def measure(options: argparse.Namespace, scratch: Path) -> list[str]:
    for command in "prof-run", "prof-report":
        command_path(command)
    teams = options.threads or [1, 2]
    if max(teams) > len(os.sched_getaffinity(0)):
        raise Failure(f"a team of {max(teams)} needs as many CPUs")
    print(f"Load average {os.getloadavg()[0]:.2f}. Nanoseconds; the target is {MOST_NS} or less "
          "added per region and thread.\n")
    print(f"{'Runtime':9}Threads  {'Case':13}   Bare  Control  prof-run      Quartiles  Per thread")
    return [case for runtime in options.runtime or COMPILERS for threads in teams
            for case in time_cases(runtime, threads, options.repeats, scratch)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=9, choices=range(3, 100), metavar="N",
                        help="runs of each program (default: 9)")
    parser.add_argument("--threads", type=int, action="append", choices=range(1, 1025),
                        metavar="N", help="a team's size; repeatable (default: 1 and 2)")
    parser.add_argument("--runtime", action="append", choices=COMPILERS,
                        help="repeatable (default: both)")
    options = parser.parse_args()
    return conclude(lambda scratch: measure(options, scratch))


if __name__ == "__main__":
    sys.exit(main())
