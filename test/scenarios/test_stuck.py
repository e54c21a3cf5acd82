"""--stuck on jobs that really hang, and on one that is only slow."""
import contextlib
import json
import os
import signal
import time

import pytest

from harness import MPIS, PROF_RUN, await_value, line_of, mpirun, row


class Job:
    def __init__(self, bench, mpi, ranks, *command):
        self.bench, self.pids = bench, []
        self.started = time.monotonic()
        # Open MPI otherwise takes a second or two to end a job.
        env = {**os.environ, "OMPI_MCA_odls_base_sigkill_timeout": "0"}
        self.launcher = bench.start(*mpirun(mpi, ranks), PROF_RUN, *command,
                                    env=env)

    def watch(self, is_ready):
        """Each report of the running job, up to the first that is ready."""
        reports = []
        while not reports or not is_ready(reports[-1]):
            assert time.monotonic() < self.started + 25, reports[-1:]
            time.sleep(0.2)
            done = self.bench.text("--stuck", "--format", "json", status=None)
            if not done.returncode:
                reports.append(json.loads(done.stdout))
        return reports

    def end(self, number):
        """Sends the ranks a signal, and waits for the launcher."""
        for pid in self.pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
        self.pids = []
        self.launcher.communicate(timeout=60)


@contextlib.contextmanager
def running(bench, mpi, ranks, *command):
    job = Job(bench, mpi, ranks, *command)
    try:
        for _ in range(ranks):
            job.pids.append(int(await_value(job.launcher, "pid")))
        yield job
    finally:
        if job.launcher.poll() is None:
            job.launcher.terminate()
            job.end(signal.SIGKILL)


def all_deadlocked(report):
    return all(r["deadlock"] for r in report["rows"])


@pytest.mark.parametrize("mpi", MPIS)
def test_a_cycle_of_receives_while_it_hangs_and_after_a_kill(bench, mpi):
    program = bench.build("stuck.c", compiler=f"mpicc.{mpi}")
    with running(bench, mpi, 3, program, "cycle") as job:
        live = job.watch(all_deadlocked)[-1]
        job.end(signal.SIGKILL)
    lifetime = time.monotonic() - job.started

    for report in live, bench.report("--stuck"):
        assert len(report["rows"]) == 2
        cycle = row(report, ranks=[0, 1], call="MPI_Recv", deadlock=True,
                    waiting_for=[0, 1], state="deadlocked")
        assert cycle["file"].endswith("stuck.c")
        assert cycle["line"] == line_of("stuck.c", "the receive")
        assert cycle["caller_line"] == line_of("stuck.c", "wrapper's caller")
        assert 1 <= cycle["seconds"] < lifetime
        row(report, ranks=[2], call="MPI_Barrier", waiting_for=[0, 1],
            line=line_of("stuck.c", "the barrier"), state="held up",
            deadlock=True)

    text = bench.text("--stuck").stdout
    assert "Ranks 0 and 1 wait for each other: deadlock" in text
    [only] = bench.report("--stuck", "--rank", "1")["rows"]
    assert (only["ranks"], only["waiting_for"]) == ([1], [0])
    assert only["deadlock"] is True
    csv = bench.text("--stuck", "--format", "csv").stdout.splitlines()
    assert csv[1].startswith("0-1,deadlocked,MPI_Recv,")


def test_large_sends_head_to_head_in_fortran(bench):
    program = bench.build("stuck.f90", compiler="mpif90.openmpi")
    with running(bench, "openmpi", 2, program) as job:
        [sends] = job.watch(all_deadlocked)[-1]["rows"]
    assert sends["call"] == "MPI_Send"
    assert sends["ranks"] == sends["waiting_for"] == [0, 1]
    assert sends["line"] == line_of("stuck.f90", "the send")


def test_a_slow_job_is_no_deadlock_and_ends_normally(bench):
    def all_waited(report):
        return len(report["rows"]) == 3 and all(
            (r["seconds"] or 0) > 1.1 for r in report["rows"])

    program = bench.build("stuck.c", compiler="mpicc.mpich")
    with running(bench, "mpich", 3, program, "slow") as job:
        reports = job.watch(all_waited)
        job.end(signal.SIGVTALRM)

    assert not any(r["deadlock"] for each in reports for r in each["rows"])
    last = reports[-1]
    row(last, ranks=[0], call=None, function="solve", deadlock=False)
    row(last, ranks=[1], call="MPI_Recv", waiting_for=[0], deadlock=False)
    row(last, ranks=[2], waiting_for=[0, 1], deadlock=False)
    assert "wait for rank 0, which is computing in solve" in last["headline"]
    assert job.launcher.returncode == 0
    assert "ended normally" in bench.text("--stuck").stdout


@pytest.mark.parametrize("option", ["--per-rank", "--thread=0", "--time=0:1"])
def test_options_that_cut_the_picture_are_refused(bench, option):
    assert "leave out" in bench.text("--stuck", option, status=2).stderr


def test_a_test_now_and_then_is_not_polling(bench):
    def has_polled(report):
        return len(report["rows"]) == 2 and any(
            r["state"] == "polling" and r["seconds"] > 0.8
            for r in report["rows"])

    program = bench.build("mpi_polling.c", compiler="mpicc.mpich")
    with running(bench, "mpich", 2, program) as job:
        last = job.watch(has_polled)[-1]
    row(last, ranks=[0], state="polling", call="MPI_Iprobe", waiting_for=[1])
    assert row(last, ranks=[1])["state"] != "polling"
