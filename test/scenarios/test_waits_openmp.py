"""--waits on OpenMP programs with a planted fault, against the times that they took themselves."""
from dataclasses import dataclass

import pytest

from harness import line_of, measured
from planted import (CORES, FAULT, FORTRAN_FLAGS, RATE, SUFFIXES, Truth, builder, check_cause,
                     check_cost, check_innocent, check_place, needs_two_cores, record_calmly,
                     seconds, variants)

pytestmark = needs_two_cores

RUNTIMES = ["libgomp", "libomp"]
ENTRIES, PAUSE = 5, 0.05  # into a critical section in each round, and the steps between them all

# The program's FAULT: the kind of wait, and the culprit.
PLANTED = {
    "loop": ("openmp_barrier", "apply_boundary"),
    "barrier": ("openmp_barrier", "sweep_boundary"),
    "serial": ("openmp_idle", "write_output"),
    "critical": ("openmp_lock", "tally_critical"),
    "lock": ("openmp_lock", "tally_lock"),
}


@dataclass
class Case:
    fault: str
    policy: str = None
    slow: str = "last"
    step: float = 0.02
    length: float = 0.8

    @property
    def in_turns(self):
        return self.fault in ("critical", "lock")

    @property
    def planned(self):
        if self.slow == "none":
            return 0
        if not self.in_turns:
            return FAULT * self.length
        # The first entry is free and the second waits for all of it. The rest follow a pause.
        return (FAULT + (2 * ENTRIES - 2) * (FAULT - PAUSE)) / ENTRIES * self.length


FAULTS = {
    "loop_active": Case("loop", "active"),
    "loop_passive": Case("loop", "passive"),
    "serial_active": Case("serial", "active"),
    "critical_active": Case("critical", "active", length=0.6),
    "serial_passive": Case("serial", "passive"),
    "critical_passive": Case("critical", "passive", step=0.05, length=0.6),
    "lock": Case("lock", step=0.05, length=0.6),
    "barrier": Case("barrier"),
    "rotating": Case("loop", slow="each"),
    "rotating_barrier": Case("barrier", "passive", slow="each"),
    "100us": Case("loop", "active", step=1e-4, length=1.5),
    "100ms": Case("loop", step=0.1),
}
EXTRAS = {"serial_passive", "critical_passive", "rotating_barrier", "100ms", "barrier_100us"}
CONTROLS = {
    "active": Case("loop", "active", slow="none", length=0.6),
    "passive": Case("loop", "passive", slow="none", length=0.6),
    "barrier_100us": Case("barrier", "active", slow="none", step=1e-4, length=0.6),
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    def build(bench, language, runtime):
        if language == "c":
            return bench.build("planted_openmp.c", "-fopenmp",
                               compiler="gcc" if runtime == "libgomp" else "clang")
        # There may be no flang, but libomp also has libgomp's entry points.
        code = bench.build("planted_openmp.F90", "-fopenmp", "-c", *FORTRAN_FLAGS,
                           compiler="gfortran", output="code.o")
        bench.run("gfortran", code, "-o", "planted_openmp",
                  "-lgomp" if runtime == "libgomp" else "-l:libomp.so.5")
        return bench.folder / "planted_openmp"
    return builder(tmp_path_factory, build)


def record(bench, program, case, language, runtime):
    env = {"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "true",
           "OMP_PLACES": f"{{{CORES[0]}}},{{{CORES[1]}}}"}
    if case.policy:
        env["OMP_WAIT_POLICY"] = case.policy

    def once(folder):
        said = measured(bench.profile(
            "-F", RATE, "-o", folder, program(language, runtime), case.fault, case.slow, case.step,
            round(case.length / case.step), env=env).stdout)
        return Truth(said["waited.0"] + said["waited.1"], case.planned, said["queued"], case.length)
    return record_calmly(bench, once)


@pytest.mark.parametrize("case, language, runtime", variants(FAULTS, RUNTIMES, EXTRAS))
def test_the_culprit_comes_first(bench, program, case, language, runtime):
    truth, rows = record(bench, program, case, language, runtime)
    source = "planted_openmp" + SUFFIXES[language]
    kind, culprit = PLANTED[case.fault]
    first = next(r for r in rows if truth.calm or r["verdict"] != "no_cpu")

    check_cause(first, source, culprit, f"the fault of {case.fault}")
    assert (first["kind"], first["cause_ranks"]) == (kind, [0])
    if case.fault == "serial":
        assert first["cause_threads"] == [0]
        planted = [r for r in rows if r["kind"] == kind and r["line"] == first["line"]]
    else:
        assert first["cause_threads"] == ([0, 1] if case.in_turns or case.slow == "each" else [1])
        check_place(first, source, f"waits in {case.fault}")
        line = line_of(source, f"waits in {case.fault}")
        planted = [r for r in rows if (r["kind"], r["line"]) == (kind, line)]
    check_cost(planted, truth, culprit)
    check_innocent(rows, truth, culprit)


@pytest.mark.parametrize("case, language, runtime", variants(CONTROLS, RUNTIMES, EXTRAS))
def test_a_balanced_run_blames_nothing(bench, program, case, language, runtime):
    truth, rows = record(bench, program, case, language, runtime)
    check_innocent(rows, truth)
    # The program times one of a round's two barriers.
    assert seconds(rows, kind="openmp_barrier") < 2 * truth.noise + 0.05 * truth.length
