"""Ranks know who they are, and launches never mix."""
import os

import pytest
from pytest import approx

from harness import MPIS, PROF_RUN, measured, mpirun, row, warnings

ALLOCATION = {"SLURM_JOB_ID": "77", "SLURM_PROCID": "0", "SLURM_NTASKS": "64",
              "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "1"}


def launches(bench):
    return bench.report("--list")["rows"]


def pids_by_rank(bench, *profile):
    threads = bench.report("--threads", "--thread", 0, *profile)["rows"]
    return {str(thread["rank"]): thread["pid"] for thread in threads}


@pytest.mark.parametrize("mpi", MPIS)
def test_two_jobs_at_once_and_a_smaller_rerun(bench, mpi):
    program = bench.build("mpi_ranks.c", compiler=f"mpicc.{mpi}")

    def start(label, ranks):
        # Open MPI's launchers race to create their own temporary folder.
        (bench.folder / f"tmp-{label}").mkdir()
        return bench.start(
            *mpirun(mpi, ranks), PROF_RUN, "--label", label, program,
            env={**os.environ, **ALLOCATION,
                 "TMPDIR": str(bench.folder / f"tmp-{label}")})

    jobs = {label: start(label, 3) for label in ("one", "two")}
    told = {label: job.communicate(timeout=60) for label, job in jobs.items()}
    told["rerun"] = start("rerun", 2).communicate(timeout=60)
    assert len(launches(bench)) == 3
    for label, (stdout, stderr) in told.items():
        assert pids_by_rank(bench, label) == measured(stdout)
        assert len(measured(stdout)) == (2 if label == "rerun" else 3)
        assert stderr.count("prof-run:") == 1
    assert pids_by_rank(bench) == measured(told["rerun"][0])


@pytest.mark.parametrize("mpi", MPIS)
def test_two_runs_in_one_rank_script(bench, mpi):
    script = 'prof-run --label a true; prof-run --label b true'
    bench.run(*mpirun(mpi, 3), "sh", "-c", script)
    assert sorted(r["label"] for r in launches(bench)) == ["a", "b"]
    for label in "a", "b":
        assert bench.report("--ranks", label)["quality"]["ranks_present"] == 3


@pytest.mark.parametrize("rank, size, launch, others", [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE",
     ALLOCATION),
    ("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MPIRUN_ID", ALLOCATION),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_ID", ALLOCATION),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID", ALLOCATION),
    ("FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID", ALLOCATION),
    ("PALS_RANKID", None, "PALS_APID", {}),
    ("PMIX_RANK", None, "PMIX_NAMESPACE", {"PJM_JOBID": "5"}),
    ("PMI_RANK", "PMI_SIZE", "PMI_JOBID", {}),
])
def test_launchers_by_their_environment(bench, rank, size, launch, others):
    # Out of order, as on a cluster.
    for name, number in ("ƒ1/a", 1), ("ƒ2", 0), ("ƒ1/a", 0), ("ƒ2", 1):
        env = {**others, rank: str(number), launch: name}
        bench.profile("--label", name[:2], "true",
                      env={**env, size: "2"} if size else env)
    assert len(launches(bench)) == 2
    for label in "ƒ1", "ƒ2":
        assert [r["rank"] for r in bench.report("--ranks", label)["rows"]] == [0, 1]


def test_a_batch_script_is_no_launch(bench):
    bench.profile("true", env={"SLURM_JOB_ID": "77", "SLURM_PROCID": "0",
                               "SLURM_NTASKS": "64"})
    quality = bench.report("--ranks")["quality"]
    assert quality["ranks_expected"] == 1 and not quality["partial"]


def test_the_reversed_order_is_explained(bench):
    done = bench.profile(*mpirun("mpich", 2), "true")
    [warning] = warnings(done.stderr)
    assert "after the launcher" in warning
    notes = bench.report("--ranks")["quality"]["warnings"]
    assert any("after the launcher" in note for note in notes)


def test_a_program_in_the_current_folder_is_found_as_mpirun_finds_it(bench):
    bench.build("ending.c")
    bench.profile("ending", 3, 0, launcher=mpirun("mpich", 1), status=3)


@pytest.mark.parametrize("command", [
    "exec ./ending 0 0.3", "./ending 0 0.3; date", "./ending 0 0.3 | tee log",
    f"taskset -c {min(os.sched_getaffinity(0))} ./ending 0 0.3; :"])
def test_wrapper_scripts(bench, command):
    bench.build("ending.c")
    script = bench.folder / "run.sh"
    script.write_text(f"#!/bin/sh\nhostname\n{command}\n")
    script.chmod(0o755)
    bench.profile_whole("./run.sh", launcher=mpirun("mpich", 2))
    assert [r["rank"] for r in bench.report("--ranks")["rows"]] == [0, 1]
    functions = bench.report("--functions")
    work = row(functions, function="work")
    assert work["min_s"] == approx(0.3, abs=0.04)
    assert all(r["self_s"] < 0.1 for r in functions["rows"]
               if r["function"] not in ("work", "[waiting for a CPU]"))
    for main in bench.report("--threads", "--thread", 0)["rows"]:
        assert main["name"] == "ending"


def test_fork_and_system(bench):
    bench.build("ending.c")
    bench.profile_whole(bench.build("family.c"), "./ending 0 0.1")
    assert len(bench.report("--ranks")["rows"]) == 1
    functions = bench.report("--functions")
    for name, seconds in ("parent_work", 0.4), ("child_work", 0.2), ("work", 0.1):
        assert row(functions, function=name)["total_s"] == approx(seconds,
                                                                  abs=0.04)


def test_a_time_namespace_does_not_shift_the_clock(bench):
    unshare = ["unshare", "--map-root-user", "--time", "--monotonic", 100000,
               "--boottime", 5000, "--fork"]
    if bench.run(*unshare, "true", status=None).returncode:
        pytest.skip("this machine allows no time namespaces")
    bench.profile("sleep", 0.3, launcher=unshare)
    [rank] = bench.report("--ranks")["rows"]
    assert rank["wall_s"] == approx(0.3, abs=0.1)


def test_exec_from_a_second_thread_counts_once(bench):
    bench.profile(bench.build("exec_from_thread.c", "-pthread"), bench.build("ending.c"), 0, 0.5)
    functions = bench.report("--functions")
    # A late attach or a stalled host leaves time without samples, which either side can lack.
    unseen = 0.7 - functions["quality"]["samples"] / functions["run"]["sample_hz"]
    assert -0.04 < unseen < 0.15
    margin = 0.04 + max(unseen, 0)
    assert row(functions, function="before_exec")["total_s"] == approx(0.2, abs=margin)
    assert row(functions, function="work")["total_s"] == approx(0.5, abs=margin)
    [rank] = bench.report("--ranks")["rows"]
    assert rank["compute_s"] + rank["kernel_s"] == approx(0.7, abs=0.04)
