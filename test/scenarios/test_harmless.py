"""The program runs as it would without the profiler, whatever goes wrong."""
import errno
import os
import random
import shutil
import signal

import pytest
from pytest import approx

from harness import (MPIS, PROF_RUN, in_private_mounts, measured, mpirun, row,
                     warnings, with_sysctl)


def test_no_interruptions(bench):
    own = measured(bench.profile("-F", 5000, bench.build("undisturbed.c")).stdout)
    assert own["failures"] == 0
    # Its ten SIGPROFs came from its own timer, and so took their time.
    assert own["ticking"] > 10 * 0.02 / 2


@pytest.mark.parametrize("redirection", ["7</dev/null", "<&- 2>&-"])
def test_inherits_the_same(bench, redirection):
    def unusual_start():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])

    program = bench.build("inheritance.c")
    preload = bench.build("plugin.c", "-shared", "-fPIC", output="own.so")
    script = ("ulimit -Sl 64; ulimit -Sn 200; umask 027; trap '' HUP CHLD; "
              f'exec "$@" {redirection}')

    def output(*prefix):
        return bench.run(
            "bash", "-c", script, "bash", *prefix, program, "a b", "", "-o",
            input="typed\n", env={"LD_PRELOAD": str(preload), "PMI_FD": "7"},
            preexec_fn=unusual_start).stdout

    plain = output()
    assert "argument [a b]" in plain
    assert output(PROF_RUN, "--no-mpi", "--no-openmp") == plain
    changed = set(plain.splitlines()) ^ set(output(PROF_RUN).splitlines())
    assert {line.split("=")[0] for line in changed} == {
        "LD_PRELOAD", "ASAN_OPTIONS", "RANKPROF_PROBE", "RANKPROF_OPENMP", "RANKPROF_REGIONS"}
    assert any(line.startswith(f"LD_PRELOAD={preload}:") for line in changed)
    assert not bench.report("--ranks")["quality"]["partial"]


def test_an_installation_without_its_probe(bench):
    shutil.copy(PROF_RUN, bench.folder)
    done = bench.run("./prof-run", "sh", "-c", 'echo "[$LD_PRELOAD]"')
    [warning] = warnings(done.stderr)
    assert "librankprof-probe.so" in warning and done.stdout == "[]\n"


@pytest.mark.parametrize("seed", range(3))
def test_a_program_that_overwrites_the_probes_memory(bench, seed):
    """As a stray pointer might. The first word says that calls are counted."""
    junk = b"\5\0\0\0" + random.Random(seed).randbytes(2_000_000)
    (bench.folder / "junk").write_bytes(junk)
    done = bench.profile(
        "sh", "-c", 'dd if=junk of="${RANKPROF_PROBE%:*}" conv=notrunc '
        'bs=1M status=none && exec "$0" 0 0.1', bench.build("ending.c"))
    assert not warnings(done.stderr)
    work = row(bench.report("--functions"), function="work")
    assert work["total_s"] > 0.02
    for view in ("--mpi", "--mpi-sites", "--mpi-matrix", "--stuck"):
        bench.report(view)


def test_a_closed_pipe_is_seen_at_once(bench):
    with bench.start(PROF_RUN, "sh", "-c", "exec sleep 60 >&-") as job:
        assert job.stdout.read() == ""
        assert job.poll() is None
        job.terminate()


@pytest.mark.parametrize("wrapper", [[], ["env", "ASAN_OPTIONS=verbosity=0"]])
def test_an_asan_build(bench, wrapper):
    bench.profile(*wrapper, bench.build("ending.c", "-fsanitize=address"), 3,
                  0.2, status=3)
    work = row(bench.report("--functions"), function="work")
    assert work["total_s"] == approx(0.2, abs=0.03)


@pytest.mark.parametrize("number, paranoid, cause", [
    (errno.EACCES, 3, "perf_event_paranoid is 3"),
    (errno.EACCES, 4, "perf_event_paranoid is 4"),
    (errno.EPERM, None, "seccomp"),
    (errno.ENOSYS, None, "seccomp"),
])
def test_sampling_refused_on_all_ranks(bench, number, paranoid, cause):
    refuse = [bench.build("refuse.c"), "perf_event_open", number]
    machine = with_sysctl("perf_event_paranoid", paranoid) if paranoid else []
    done = bench.profile(bench.build("ending.c"), 0, 0.1,
                         launcher=[*machine, *mpirun("mpich", 3), *refuse])
    assert done.stdout.count("cpu ") == 3
    [warning] = warnings(done.stderr)
    assert cause in warning
    report = bench.report("--ranks")
    assert any(cause in text for text in report["quality"]["warnings"])
    assert [r["wall_s"] > 0.1 for r in report["rows"]] == [True] * 3
    assert cause in " ".join(bench.text().stdout.split())

    check = bench.profile("--check", launcher=[*machine, *refuse], status=1)
    assert cause in check.stdout


def test_sampling_refused_on_one_rank(bench):
    job = [PROF_RUN, bench.build("ending.c"), 0, 0.2]
    done = bench.run(*mpirun("mpich", 1), *job, ":", "-n", 1,
                     bench.build("refuse.c"), "perf_event_open", errno.EPERM,
                     *job)
    [warning] = warnings(done.stderr)
    assert "rank 1" in warning
    report = bench.report("--functions")
    assert row(report, function="work")["total_s"] == approx(0.2, abs=0.03)
    assert row(report, function="[not sampled]")["self_s"] == approx(0.2,
                                                                     abs=0.04)
    assert any("seccomp" in text for text in report["quality"]["warnings"])


def test_check_passes_here(bench):
    assert "FAILED" not in bench.profile("--check").stdout
    assert not list(bench.folder.iterdir())


@pytest.mark.parametrize("trouble, cause", [
    ("full", "No space left"), ("quota", "quota"), ("size", "too large"),
    ("read-only", "Read-only"), ("a file", "Not a directory")])
def test_trouble_with_the_folder(bench, trouble, cause):
    program = bench.build("ending.c")
    out = bench.folder / "out"
    out.touch() if trouble == "a file" else out.mkdir()
    machine = rank = []
    if trouble == "full":
        machine = in_private_mounts("mount -t tmpfs -o size=4k none out",
                                    "echo >out/filler")
    elif trouble == "read-only":
        machine = in_private_mounts("mount -t tmpfs -o ro none out")
    elif trouble == "quota":
        rank = [bench.build("refuse.c"), "pwrite", errno.EDQUOT]
    elif trouble == "size":
        rank = ["prlimit", "--fsize=100"]
    done = bench.profile("-o", "out", program, 0, 0.3,
                         launcher=[*machine, *mpirun("mpich", 2), *rank])
    assert done.stdout.count("cpu ") == 2
    [warning] = warnings(done.stderr)
    assert cause in warning


@pytest.mark.parametrize("arguments, status, cause", [
    (["--bogus", "true"], 125, "--bogus"),
    (["-F", "fast", "true"], 125, "fast"),
    (["-F", "0", "true"], 125, "whole number"),
    (["-o"], 125, "needs a value"),
    ([], 125, "no program"),
    (["./missing"], 127, "no such program"),
    (["job.sh"], 127, "./job.sh"),
    (["./job.sh"], 126, "chmod"),
    (["./crlf"], 127, "CRLF"),
])
def test_bad_input(bench, arguments, status, cause):
    (bench.folder / "job.sh").write_text("#!/bin/sh\n")
    (bench.folder / "crlf").write_bytes(b"#!/bin/sh\r\n")
    (bench.folder / "crlf").chmod(0o755)
    done = bench.profile(*arguments, status=status)
    [message] = done.stderr.splitlines()
    assert cause in message and done.stdout == ""
    assert not (bench.folder / "prof.out").exists()


@pytest.mark.parametrize("mpi", MPIS)
def test_bad_input_is_said_once_for_all_ranks(bench, mpi):
    done = bench.profile("./missing", launcher=mpirun(mpi, 4), status=127)
    assert len(warnings(done.stderr)) == 1


def test_a_folder_that_the_job_removed_is_not_advertised(bench):
    [message] = bench.profile("rm", "-r", "prof.out").stderr.splitlines()
    assert "removed" in message
