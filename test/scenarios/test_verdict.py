"""The summary's verdict and --efficiency, on runs whose faults are known."""
import math
import os
import re
import subprocess

import pytest
from pytest import approx

from harness import MPIS, Bench, line_of, measured, mpirun, row

SOURCE = "verdict.c"
CPUS = sorted(os.sched_getaffinity(0))[:2]
PLACEMENT = {"thread_binding", "rank_binding", "openmp_binding", "oversubscribed"}
OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--mca", "pml", "ob1"]

pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="placement needs two CPUs")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("programs"))
    return {mpi: bench.build(SOURCE, "-fopenmp", compiler="mpicc." + mpi, output=mpi)
            for mpi in MPIS}


def record(bench, program, launcher, threads=1, extra=0, serial=0, rounds=25, **env):
    done = bench.profile("-F", 2000, program, 0.02, rounds, extra, serial, launcher=launcher,
                         env={"OMP_NUM_THREADS": str(threads), **env})
    return measured(done.stdout)


def pinned(*cpus):
    """MPICH's launcher, with one rank on each of these CPUs."""
    return [*mpirun("mpich", len(cpus)), "-bind-to", "user:" + ",".join(map(str, cpus))]


def verdict(bench):
    return [r for r in bench.report()["rows"] if r["in_verdict"]]


def undisturbed(bench, own):
    """The verdict of a run that needs the CPUs to itself."""
    if max(own["queued0"], own.get("queued1", 0)) > 0.1 * own["wall0"]:
        pytest.skip("this machine's other load took a CPU")
    return verdict(bench)


def screen(bench, *arguments):
    lines = bench.text(*arguments, env={"COLUMNS": "80"}).stdout.splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80, "\n".join(lines)
    return lines


def verdict_of(lines):
    """A crowded screen has no blank line under its heading."""
    return [line for line in lines[2:] if line]


def efficiencies(bench):
    rows = bench.report("--efficiency")["rows"]
    for parent in rows:
        children = [r["value"] for r in rows if r["parent"] == parent["metric"]]
        assert not children or math.prod(children) == approx(parent["value"])
    return {r["metric"]: r["value"] for r in rows}


def test_another_process_takes_half_of_a_core_and_no_code_is_blamed(bench, programs):
    hog = subprocess.Popen(["taskset", "-c", str(CPUS[1]), "sh", "-c", "while :; do :; done"])
    try:
        own = record(bench, programs["mpich"], pinned(*CPUS))
    finally:
        hog.kill()
        hog.wait()
    rows = verdict(bench)
    assert rows[0]["kind"] == "other_process" and 1 in rows[0]["cause_ranks"]
    # Without it, each rank would have needed only its half second of work.
    assert rows[0]["cost_s"] == approx(own["wall0"] + own["wall1"] - 1, rel=0.25, abs=0.1)
    assert not any(r["cause_function"] or r["kind"] in PLACEMENT for r in rows)
    assert "another process" in verdict_of(screen(bench))[0]


def test_default_binding_piles_threads_and_the_advice_mends_it(bench, programs):
    record(bench, programs["openmpi"], [*OPEN_MPI, "-n", 1], threads=2)
    binding = bench.report()["run"]["bindings"][0]["cpus"]
    if not binding.isdigit():
        pytest.skip("a core has several CPUs here, so two threads fit")
    found = row(bench.report(), kind="thread_binding")
    assert found["in_verdict"] and f"2 threads share CPU {binding}" in found["finding"]
    # Each thread stands in line for the other's half second of work.
    assert found["cost_s"] > 0.85
    assert not any(r["cause_function"] for r in verdict(bench))

    [options] = re.findall(r"mpirun (.*)", found["advice"])
    record(bench, programs["openmpi"], [*OPEN_MPI, "-n", 1, *options.split()], threads=2, rounds=10)
    assert not PLACEMENT & {r["kind"] for r in verdict(bench)}


def test_mpichs_binding_and_its_remedy(bench, programs):
    record(bench, programs["mpich"], pinned(CPUS[0]), threads=2, rounds=10)
    [options] = re.findall(r"mpiexec ([^(]*)", row(bench.report(), kind="thread_binding")["advice"])
    record(bench, programs["mpich"], [*mpirun("mpich", 1), *options.split()], threads=2, rounds=10)
    assert not PLACEMENT & {r["kind"] for r in verdict(bench)}


def test_two_ranks_on_one_core(bench, programs):
    record(bench, programs["mpich"], pinned(CPUS[0], CPUS[0]), rounds=10)
    assert row(bench.report(), kind="rank_binding")["cause_ranks"] == [0, 1]


def test_openmp_binds_the_team_to_one_place(bench, programs):
    record(bench, programs["mpich"], mpirun("mpich", 1), threads=2, rounds=10,
           OMP_PROC_BIND="master", OMP_PLACES="threads")
    assert "OMP_PROC_BIND=master" in row(bench.report(), kind="openmp_binding")["advice"]


def test_more_threads_than_cpus(bench, programs):
    cpus = os.cpu_count()
    record(bench, programs["mpich"], mpirun("mpich", 1), threads=2 * cpus, rounds=8)
    assert f"OMP_NUM_THREADS={cpus}," in row(bench.report(), kind="oversubscribed")["advice"]


def test_a_slow_rank_opens_the_summary(bench, programs):
    own = record(bench, programs["mpich"], pinned(*CPUS), extra=0.5, rounds=40)
    outside = [own[f"wall{rank}"] - own[f"mpi{rank}"] for rank in (0, 1)]
    values = efficiencies(bench)
    assert values["mpi_load_balance"] == approx(sum(outside) / 2 / max(outside), abs=0.04)
    assert values["mpi_communication"] == approx(max(outside) / own["wall0"], abs=0.04)
    assert values["openmp"] == approx(1, abs=0.01)
    assert "ideal network" in " ".join(screen(bench, "--efficiency"))

    first = undisturbed(bench, own)[0]
    assert (first["kind"], first["call"], first["line"]) == (
        "wait", "MPI_Barrier", line_of(SOURCE, "the meeting"))
    assert (first["cause_function"], first["cause_line"], first["cause_ranks"]) == (
        "lone_work", line_of(SOURCE, "the lone line"), [1])
    assert first["cost_s"] == approx(own["mpi0"], rel=0.2)
    assert not row(bench.report(), kind="mpi")["in_verdict"]
    lines = verdict_of(screen(bench))
    assert "lost waiting in MPI_Barrier at verdict.c" in lines[0] and "lone_work" in lines[1]
    waits = screen(bench, "--waits")
    assert any(line.startswith("  caused by rank 1") and "lone_work" in line for line in waits)


def test_serial_code_is_blamed_for_idle_workers(bench, programs):
    own = record(bench, programs["mpich"], mpirun("mpich", 1), threads=2, serial=0.5, rounds=30,
                 OMP_PROC_BIND="spread", OMP_PLACES="threads")
    assert efficiencies(bench)["openmp_serial"] == approx(1 - own["alone0"] / own["wall0"] / 2,
                                                          abs=0.05)
    first = undisturbed(bench, own)[0]
    assert (first["wait_kind"], first["cause_function"]) == ("openmp_idle", "lone_work")
    assert first["cost_s"] == approx(own["alone0"], rel=0.2)


def test_a_slow_worker_is_blamed_for_other_ranks_waits(bench):
    program = bench.build("slow_worker.c", "-fopenmp", compiler="mpicc.mpich")
    own = measured(bench.profile(program, launcher=pinned(*CPUS),
                                 env={"OMP_WAIT_POLICY": "passive"}).stdout)
    first = next(r for r in bench.report("--waits")["rows"] if r["call"] == "MPI_Barrier")
    assert (first["cause_function"], first["cause_line"]) == (
        "read_table", line_of("slow_worker.c", "the sleep"))
    assert (first["ranks"], first["cause_ranks"], first["cause_threads"]) == ([0], [1], [1])
    assert first["wait_s"] == approx(own["mpi0"], rel=0.2)
    assert "thread 1 of rank 1" in verdict_of(screen(bench))[1]
    assert row(bench.report(), kind="serial_start")["cost_s"] == approx(
        own["set_up0"] + own["set_up1"], rel=0.2)


def test_a_balanced_run_is_told_so_and_pointed_to_its_hot_code(bench, programs):
    own = record(bench, programs["openmpi"], [*OPEN_MPI, "-n", 2, "--bind-to", "hwthread"])
    rows = undisturbed(bench, own)
    assert (rows[0]["kind"], rows[0]["function"], rows[0]["line"]) == (
        "balanced", "shared_work", line_of(SOURCE, "the hot line"))
    assert not any(r["cause_function"] for r in rows)
    assert efficiencies(bench)["parallel"] > 0.88


@pytest.mark.parametrize("arguments, words", [
    (["--waits", "--per-rank"], "--rank"), (["--efficiency", "--thread", 0], "leave out"),
    (["--pop"], "--efficiency"), (["--wait"], "--waits"), (["--omp"], "--openmp")])
def test_slips_get_a_hint(bench, arguments, words):
    assert words in bench.text(*arguments, status=2).stderr
