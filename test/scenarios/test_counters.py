"""prof-run -e: totals, their places, and what cannot be counted."""
import os
import shutil
import signal
import time

import pytest

from harness import (MPIS, PROF_RUN, await_value, in_private_mounts, line_of,
                     measured, mpirun, row, tolerance, warnings)

FAULTS = "page-faults"
SHORTEST_PERIOD = 200
two_cpus = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0),
                              reason="needs CPUs 0 and 1")


@pytest.fixture
def faults(bench):
    return bench.build("faults.c", "-pthread")


@pytest.fixture
def fake_pmu(bench):
    library = bench.build("fake_pmu.c", "-shared", "-fPIC", "-ldl")
    return {"LD_PRELOAD": str(library)}


def counted(bench, event, *options):
    return row(bench.report("--counters", *options), event=event)


def assert_like_getrusage(total, own):
    """The kernel takes a few faults of its own for fork and exec."""
    assert own["faults"] - own["before_main"] <= total <= own["faults"] + 10


def test_faults_land_on_their_lines_and_not_on_the_busy_neighbour(
        bench, faults):
    own = measured(
        bench.profile("-e", FAULTS, faults, "alternate", 4000).stdout)
    total = counted(bench, FAULTS)
    assert_like_getrusage(total["total"], own)
    assert not total["scaled"]

    lines = bench.report("--lines")
    for name in ("touch", "clear"):
        line = row(lines, line=line_of("faults.c", name.upper()))
        share = own[name] / own["faults"]
        assert line["events"][FAULTS] / own["faults"] == pytest.approx(
            share, abs=tolerance(share, own["faults"] / SHORTEST_PERIOD / 2))
    functions = bench.report("--functions")
    burn = row(functions, function="burn")
    assert burn["self_s"] > row(functions, function="touch")["self_s"]
    assert burn["events"][FAULTS] == 0
    assert sum(r["events"][FAULTS] or 0 for r in functions["rows"]) == \
        pytest.approx(total["total"], rel=1e-3)


def test_each_thread_has_its_own_total(bench, faults):
    own = measured(bench.profile("-e", FAULTS, faults, "team", 10).stdout)
    threads = bench.report("--threads")
    for number in (1, 2, 3):
        assert row(threads, thread=number)["events"][FAULTS] == \
            pytest.approx(number * own["first_thread"], abs=10)


def test_total_has_the_faults_of_threads_too_quick_to_follow(bench, faults):
    own = measured(bench.profile("-e", FAULTS, faults, "hurry", 1).stdout)
    assert_like_getrusage(counted(bench, FAULTS)["total"], own)


@pytest.mark.parametrize("mpi", MPIS)
def test_each_rank_has_its_own_total(bench, faults, mpi):
    script = (f"exec {faults} storm "
              "$((20 + 40 * ${OMPI_COMM_WORLD_RANK:-$PMI_RANK}))")
    done = bench.profile("-e", f"{FAULTS},r1234", "sh", "-c", script,
                         launcher=mpirun(mpi, 2))
    assert len(warnings(done.stderr)) <= 1
    ranks = bench.report("--ranks")
    for rank, rounds in enumerate((20, 60)):
        assert 0 < row(ranks, rank=rank)["events"][FAULTS] - 256 * rounds < 400


def test_totals_outlast_a_stopped_recorder(bench, faults):
    with bench.start(PROF_RUN, "-e", FAULTS, faults, "storm", 1000) as run:
        program = int(await_value(run, "pid"))
        with open(f"/proc/{program}/stat") as stat:
            recorder = int(stat.read().split()[3])
        os.kill(recorder, signal.SIGSTOP)
        own = measured(run.stdout.readline() + run.stdout.readline())
        os.kill(recorder, signal.SIGCONT)
    assert_like_getrusage(counted(bench, FAULTS)["total"], own)
    # The ring holds a few hundred samples, and the rest is not guessed.
    functions = bench.report("--functions")
    assert row(functions, function="[not sampled]")["events"][FAULTS] > \
        own["faults"] / 2
    # A recorder that was stopped at once has no row for main.
    counts = {r["function"]: r["events"][FAULTS] for r in functions["rows"]}
    assert counts.get("main") is None and 0 not in counts.values()


def test_killed_job_keeps_its_counts(bench, faults):
    with bench.start(PROF_RUN, "-e", FAULTS, faults, "storm", 10**6) as run:
        program = int(await_value(run, "pid"))
        time.sleep(0.8)
        with open(f"/proc/{program}/stat") as stat:
            at_most = int(stat.read().split()[9])
        os.killpg(run.pid, signal.SIGKILL)
    assert at_most / 10 < counted(bench, FAULTS)["total"] <= at_most


def test_context_switches_are_right_or_not_measured(bench, faults):
    done = bench.profile("-e", "context-switches", faults, "team", 1)
    total = counted(bench, "context-switches")["total"]
    if total is None:
        [warning] = warnings(done.stderr)
        assert "perf_event_paranoid" in warning
    else:
        assert total == pytest.approx(measured(done.stdout)["sleeps"], abs=8)
        assert total >= 3


@pytest.mark.parametrize("event, within", [
    (FAULTS, 0.001), ("instructions", 0.01), ("branches", 0.01)])
def test_totals_agree_with_perf_stat(bench, faults, event, within):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")

    def perf_stat(*command):
        done = bench.run("perf", "stat", "-x,", "-e", f"{event}:u", *command, status=None)
        # With P and E cores there is a line for each, scaled to the whole run.
        lines = [line.split(",") for line in done.stderr.splitlines()]
        return sum(float(line[0]) * float(line[4]) / 100 for line in lines if line[0].isdigit())

    if not perf_stat(faults, "alternate", 1):
        pytest.skip(f"this machine has no PMU: perf stat cannot count {event}")
    command = [faults, "alternate", 1000]
    theirs = perf_stat(*command)
    bench.profile("--no-mpi", "--no-openmp", "-e", event, *command)  # the probe's would count
    assert counted(bench, event)["total"] == pytest.approx(theirs, rel=within)


def test_refused_perf_events_cost_one_warning(bench, faults):
    refuse = bench.build("refuse.c")
    done = bench.profile("-e", f"{FAULTS},ipc", faults, "storm", 1,
                         launcher=[refuse, "perf_event_open", 1])
    [warning] = warnings(done.stderr)
    assert "seccomp" in warning and "events" in warning
    assert counted(bench, FAULTS)["total"] is None


@two_cpus
def test_idle_counters_are_not_measured_and_the_rest_are(
        bench, faults, fake_pmu):
    done = bench.profile("-e", "cycles,branch,cache-misses", faults, "storm",
                         100, launcher=["taskset", "-c", "0"], env=fake_pmu)
    [warning] = warnings(done.stderr)
    assert "stayed at 0" in warning and "ask for fewer" in warning
    for event in ("branches", "branch-misses"):
        assert event in warning
        assert counted(bench, event)["total"] is None
    for event in ("cycles", "cache-misses"):
        assert_like_getrusage(counted(bench, event)["total"],
                              measured(done.stdout))
    # Counted without samples, so no function may be said to have none.
    touch = row(bench.report("--functions"), function="touch")
    assert touch["events"]["cache-misses"] is None


def test_hardware_samples_arrive_on_an_older_kernel(bench, faults, fake_pmu):
    done = bench.profile("-e", f"ipc,{FAULTS}", faults, "alternate", 200,
                         env=fake_pmu)
    assert not warnings(done.stderr)
    touch = row(bench.report("--functions"), function="touch")
    for event in ("cycles", "instructions", FAULTS):
        assert touch["events"][event] > 200 * 12 / 4


def test_counters_leave_descriptors_for_the_rest(bench, faults):
    done = bench.profile("-e", f"{FAULTS},minor-faults,major-faults", faults,
                         "team", 100, launcher=["prlimit", "--nofile=56"])
    [warning] = warnings(done.stderr)
    assert "ulimit -Hn" in warning and "events" in warning
    assert_like_getrusage(counted(bench, FAULTS)["total"],
                          measured(done.stdout))
    assert row(bench.report("--functions"), function="touch")["self_s"] > 0


@two_cpus
def test_two_kinds_of_core_are_added_and_not_scaled(bench, faults, fake_pmu):
    for cpu, name in enumerate(("cpu_core", "cpu_atom")):
        pmu = bench.folder / "devices" / name
        pmu.mkdir(parents=True)
        (pmu / "type").write_text(f"{40 + cpu}\n")
        (pmu / "cpus").write_text(f"{cpu}\n")
    hybrid = in_private_mounts(
        "mount --bind devices /sys/bus/event_source/devices")
    done = bench.profile("-e", "cycles", faults, "wander", 50,
                         launcher=hybrid, env=fake_pmu)
    cycles = counted(bench, "cycles")
    assert cycles["total"] == pytest.approx(measured(done.stdout)["faults"],
                                            rel=0.005)
    assert not cycles["scaled"]
