"""Seconds stay right when memory is short or samples are lost."""
import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from pytest import approx

from harness import (PROF_RUN, await_value, measured, mpirun, row, warnings,
                     with_sysctl)


def cpu_s(account):
    return account["compute_s"] + account["kernel_s"]


@pytest.mark.parametrize("limit", ["-l", "-Sl"])
def test_many_threads_with_little_locked_memory(bench, limit):
    shell = ["bash", "-c", f'ulimit {limit} 64; ulimit -Sn 64; exec "$@"', "-"]
    done = bench.profile(bench.build("team.c", "-pthread"), 4, 0.06,
                         launcher=[*mpirun("mpich", 16), *shell])
    assert warnings(done.stderr) == []
    assert done.stdout.count("memlock 65536.0") == 16
    threads = bench.report("--threads")["rows"]
    assert len(threads) == 64
    for thread in range(4):
        report = bench.report("--functions", "--per-rank", "--thread", thread)
        for rank in range(16):
            assert row(report, rank=rank, function="member")["cpu_s"] > 0.03


def test_more_threads_than_expected(bench):
    done = bench.profile(bench.build("team.c", "-pthread"), 60, 0.03,
                         launcher=["prlimit", "--memlock=65536"])
    assert warnings(done.stderr) == []
    threads = bench.report("--threads")["rows"]
    assert len(threads) == 60
    assert sum(map(cpu_s, threads)) == approx(measured(done.stdout)["cpu"],
                                              rel=0.05)
    assert row(bench.report("--functions"), function="member")["cpu_s"] > 1


def test_time_in_fleeting_threads_is_found_or_declared(bench):
    done = bench.profile(bench.build("team.c", "-pthread"), 4, 0.0003, 1000)
    report = bench.report("--ranks")
    [rank] = report["rows"]
    assert rank["threads"] < 1100
    if cpu_s(rank) < 0.85 * measured(done.stdout)["cpu"]:
        assert any("short" in text for text in report["quality"]["warnings"])


def test_rate_above_the_kernels_cap(bench):
    done = bench.profile("-F", 5000, bench.build("ending.c"), 0, 0.4,
                         launcher=with_sysctl("perf_event_max_sample_rate", 1000))
    [warning] = warnings(done.stderr)
    assert "perf_event_max_sample_rate" in warning
    report = bench.report("--functions")
    assert report["quality"]["samples"] < 1000 * 0.4
    assert row(report, function="work")["total_s"] == approx(0.4, abs=0.03)


def test_rate_above_all_reason(bench):
    done = bench.profile("-F", 10**6, bench.build("ending.c"), 0, 0.2)
    assert len(warnings(done.stderr)) == 1
    [rank] = bench.report("--ranks")["rows"]
    assert cpu_s(rank) == approx(measured(done.stdout)["cpu"], abs=0.02)


@pytest.mark.alone
@pytest.mark.skipif(os.geteuid() or not os.environ.get("CI"),
                    reason="lowers a limit of the whole machine: root in CI only")
def test_throttling(bench):
    cap = Path("/proc/sys/kernel/perf_event_max_sample_rate")
    before = cap.read_text()
    user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    with bench.start(*user, PROF_RUN, "-F", 4000, bench.build("ending.c"), 0,
                     1) as job:
        await_value(job, "parent")
        try:
            cap.write_text("1000")
            own = await_value(job, "cpu")
        finally:
            cap.write_text(before)
    report = bench.report("--ranks")
    assert cpu_s(report["rows"][0]) == approx(own, abs=0.02)
    quality = report["quality"]
    assert quality["lost_samples"] > 1000
    assert quality["samples"] + quality["lost_samples"] == approx(4000 * own,
                                                                  rel=0.1)


def test_recorder_stopped_across_a_dlopen(bench):
    library = bench.build("plugin.c", "-shared", "-fPIC", output="plugin.so")
    with bench.start(PROF_RUN, bench.build("plugin_host.c", "-ldl"), "-", 0.6,
                     library, 2.2) as job:
        recorder = int(await_value(job, "parent"))
        time.sleep(0.1)
        os.kill(recorder, signal.SIGSTOP)
        time.sleep(2)
        os.kill(recorder, signal.SIGCONT)
        own = await_value(job, "cpu")
    assert cpu_s(bench.report("--ranks")["rows"][0]) == approx(own, abs=0.03)

    report = bench.report("--functions")
    missed = row(report, function="[not sampled]")["self_s"]
    assert 0.5 < missed < 2.1
    assert report["quality"]["lost_samples"] == approx(293 * missed, rel=0.05)
    # What was missed is not spread over what was seen.
    seen = [row(report, function=name)["total_s"]
            for name in ("own_work", "plugin_work")]
    assert seen[0] < 0.4 and seen[1] > 0.5
    assert sum(seen) + missed == approx(own, abs=0.1)
    assert report["quality"]["complete_stacks"] > 0.98


def test_a_suspended_job_does_not_blame_its_code(bench):
    with bench.start(PROF_RUN, bench.build("ending.c"), 0, 0.4) as job:
        await_value(job, "parent")
        time.sleep(0.1)
        os.killpg(job.pid, signal.SIGSTOP)
        time.sleep(1)
        os.killpg(job.pid, signal.SIGCONT)
        await_value(job, "cpu")
    report = bench.report("--functions")
    assert row(report, function="work")["total_s"] == approx(0.4, abs=0.05)
    assert row(report, function="[blocked]")["self_s"] == approx(1, abs=0.15)


def test_many_libraries_do_not_use_up_descriptors(bench):
    library = bench.build("plugin.c", "-shared", "-fPIC", output="plugin.so")
    arguments = []
    for number in range(400):
        arguments += [shutil.copy(library, bench.folder / f"{number}.so"), 0]
    script = '"$@" >/dev/null; ./ending 0 0.2; :'
    bench.build("ending.c")
    done = bench.profile("sh", "-c", script, "-", bench.build("plugin_host.c", "-ldl"), *arguments,
                         launcher=["prlimit", "--nofile=256"])
    assert warnings(done.stderr) == []
    assert row(bench.report("--functions"), function="work")["total_s"] == approx(0.2, abs=0.04)


def test_a_huge_binary_is_not_copied(bench):
    program = bench.build("ending.c")
    os.truncate(program, 300 << 20)
    [warning] = warnings(bench.profile(program, 0, 0.1).stderr)
    assert "keep that file" in warning
    assert all(path.stat().st_size < 1 << 20 for path in (bench.folder / "prof.out").rglob("*"))
    assert row(bench.report("--functions"), function="work")["total_s"] > 0.07


def test_short_threads_that_never_sleep_are_not_blocked(bench):
    bench.profile(bench.build("team.c", "-pthread"), 6, 0.002, 40)
    others = bench.report("--threads")["rows"][1:]
    assert len(others) > 20
    assert sum(r["blocked_s"] for r in others) < 0.15 * sum(r["thread_s"] for r in others)
