"""However a job ends, prof-run ends the same way and leaves a profile."""
import os
import signal
import time

import pytest
from pytest import approx

from harness import MPIS, PROF_RUN, await_value, mpirun, row, warnings


def work_s(report):
    return row(report, function="work")["total_s"]


@pytest.mark.parametrize("how, status", [
    ("0", 0), ("3", 3), ("abort", -signal.SIGABRT),
    ("segfault", -signal.SIGSEGV)])
def test_same_status_or_signal(bench, how, status):
    done = bench.profile(bench.build("ending.c"), how, 0.2, status=status)
    assert warnings(done.stderr) == []
    report = bench.report("--functions")
    assert work_s(report) == approx(0.2, abs=0.03)
    assert report["quality"]["partial"] == (status < 0)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_sigterm_ends_it_with_nothing_lost(bench, send):
    with bench.start(PROF_RUN, bench.build("ending.c"), "hang", 0.2) as job:
        await_value(job, "cpu")
        send(job.pid, signal.SIGTERM)
    assert job.returncode == -signal.SIGTERM
    report = bench.report("--functions")
    assert report["quality"]["partial"]
    assert work_s(report) == approx(0.2, abs=0.03)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_sigterm_arrives_once(bench, send):
    program = bench.build("count_signals.c")
    jobs = [bench.start(PROF_RUN, program) for _ in range(6)]
    for job in jobs:
        await_value(job, "ready")
        send(job.pid, signal.SIGTERM)
    for job in jobs:
        with job:
            assert await_value(job, "received") == 1
        assert job.returncode == 0


@pytest.mark.parametrize("after_s", [0.1, 3.4])
def test_sigkill_of_the_group_loses_two_seconds_at_most(bench, after_s):
    with bench.start(PROF_RUN, bench.build("ending.c"), 0, 60) as job:
        await_value(job, "parent")
        time.sleep(after_s)
        os.killpg(job.pid, signal.SIGKILL)
    assert job.returncode == -signal.SIGKILL
    report = bench.report("--ranks")
    assert report["quality"]["partial"]
    [rank] = report["rows"]
    assert rank["wall_s"] >= after_s - 2
    if after_s > 2:
        assert work_s(bench.report("--functions")) == approx(
            rank["wall_s"] - rank["runqueue_s"], rel=0.05)


def test_sigkill_of_the_launcher_alone_ends_the_program(bench):
    with bench.start(PROF_RUN, bench.build("ending.c"), "hang", 0.2) as job:
        await_value(job, "cpu")
        job.kill()
        job.communicate(timeout=20)  # ends when all holders of the pipes have
    assert work_s(bench.report("--functions")) == approx(0.2, abs=0.03)


def test_a_running_job_is_readable(bench):
    with bench.start(PROF_RUN, bench.build("ending.c"), "hang", 0.2) as job:
        await_value(job, "cpu")
        time.sleep(2)
        report = bench.report("--functions")
        job.terminate()
    assert report["quality"]["partial"]
    assert work_s(report) == approx(0.2, abs=0.03)


def test_ctrl_z_stops_and_resumes_the_job(bench):
    # A group with no parent in its session would ignore SIGTSTP.
    pid = os.posix_spawn(PROF_RUN, [PROF_RUN, "-o", bench.folder, "sleep", "1"],
                         os.environ, setpgroup=0)
    time.sleep(0.3)
    os.killpg(pid, signal.SIGTSTP)
    assert os.WIFSTOPPED(os.waitpid(pid, os.WUNTRACED)[1])
    os.killpg(pid, signal.SIGCONT)
    assert os.waitpid(pid, 0)[1] == 0


def test_the_recorder_crashing_leaves_the_program_alone(bench):
    with bench.start(PROF_RUN, bench.build("ending.c"), 3, 0.8) as job:
        recorder = int(await_value(job, "parent"))
        time.sleep(0.5)
        os.kill(recorder, signal.SIGKILL)
        assert await_value(job, "cpu") >= 0.8
        [warning] = warnings(job.stderr.read())
    assert job.returncode == 3
    assert "recorder" in warning and "unharmed" in warning
    assert bench.report("--ranks")["quality"]["partial"]


def test_signals_still_arrive_after_such_a_crash(bench):
    with bench.start(PROF_RUN, bench.build("ending.c"), "hang", 0) as job:
        os.kill(int(await_value(job, "parent")), signal.SIGKILL)
        assert "unharmed" in job.stderr.readline()
        job.terminate()
    assert job.returncode == -signal.SIGTERM


@pytest.mark.parametrize("mpi", MPIS)
def test_mpi_abort(bench, mpi):
    program = bench.build("mpi_ranks.c", compiler=f"mpicc.{mpi}")
    bench.profile(program, "abort", launcher=mpirun(mpi, 2), status=7)
    report = bench.report("--functions")
    assert report["quality"]["ranks_present"] == 2
    assert report["quality"]["partial"]
    assert work_s(report) > 0


def test_a_program_with_its_own_group_does_not_outlive_the_job(bench):
    with bench.start(PROF_RUN, "timeout", 60, bench.build("ending.c"), "hang", 0.3) as job:
        await_value(job, "cpu")
        os.killpg(job.pid, signal.SIGKILL)
        job.communicate(timeout=20)  # ends when all holders of the pipes have
    assert work_s(bench.report("--functions")) == approx(0.3, abs=0.03)


def test_only_the_supervisor_goes_by_the_name_prof_run(bench):
    with bench.start("prof-run", "-o", "out", bench.build("ending.c"), "hang", 0) as job:
        await_value(job, "cpu")
        found = [bench.run("pgrep", "-g", job.pid, *how).stdout.split()
                 for how in (["-x", "prof-run"], ["-f", "prof-run"])]
        job.terminate()
    assert found == [[str(job.pid)]] * 2
