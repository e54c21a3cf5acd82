"""Waits, the critical path and the ideal network from a trace, against programs' own clocks."""
from types import SimpleNamespace

import pytest

from harness import Bench, line_of, measured, mpirun, row
from planted import CORES, FAULT, RATE, needs_two_cores, seconds

pytestmark = needs_two_cores

STEP, ROUNDS = 0.01, 60
ELUSIVE_ROUNDS = 1500


def record_bound(bench, source, *arguments):
    program = bench.build(source, compiler="mpicc.openmpi")
    core = f"$(echo {CORES[0]} {CORES[1]} | cut -d' ' -f$((OMPI_COMM_WORLD_RANK + 1)))"
    launcher = [*mpirun("openmpi", 2), "sh", "-c", f'exec taskset -c {core} "$@"', "sh"]
    bench.profile("--trace", "-F", RATE, program, *arguments, launcher=launcher,
                  env={"OMPI_MCA_mpi_yield_when_idle": "0"})


def record_mpi(tmp_path_factory, source, *arguments):
    bench = Bench(tmp_path_factory.mktemp("traced"))
    record_bound(bench, source, *arguments)
    files = [(bench.folder / f"times.{rank}").read_text().splitlines() for rank in (0, 1)]
    return SimpleNamespace(
        bench=bench, queued=sum(float(lines[0]) for lines in files),
        times=[[[float(word) for word in line.split()] for line in lines[1:]] for lines in files])


@pytest.fixture(scope="module")
def rotating(tmp_path_factory):
    """The ranks take turns to be slow, so their totals are equal."""
    run = record_mpi(tmp_path_factory, "planted_mpi.c", "allreduce", "each", "after", STEP, ROUNDS)
    run.waited = sum(abs(one[1] - other[1]) for one, other in zip(*run.times))
    return run


@pytest.fixture(scope="module")
def elusive(tmp_path_factory):
    return record_mpi(tmp_path_factory, "mpi_elusive.c", ELUSIVE_ROUNDS)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("team"))
    env = {"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "true",
           "OMP_PLACES": f"{{{CORES[0]}}},{{{CORES[1]}}}"}
    program = bench.build("planted_openmp.c", "-fopenmp")
    said = measured(bench.profile("--trace", "-F", RATE, program, "barrier", "each", STEP, ROUNDS,
                                  env=env).stdout)
    return SimpleNamespace(bench=bench, queued=said["queued"],
                           waited=said["waited.0"] + said["waited.1"])


def need_calm(run):
    if run.queued > FAULT * STEP * ROUNDS / 2:
        pytest.skip("this machine delayed the program about as much as its fault did")


def test_every_wait_is_measured(rotating):
    rows = rotating.bench.report("--waits")["rows"]
    assert all(r["from_trace"] and r["share_error"] == 0 for r in rows)
    assert seconds(rows, kind="n_by_n", line=line_of("planted_mpi.c", "in allreduce")) == \
        pytest.approx(rotating.waited, rel=0.02, abs=0.002 + rotating.queued / 10)
    assert "Every wait in the trace" in rotating.bench.text("--waits").stdout


def test_the_culprit_is_named(rotating):
    need_calm(rotating)
    for view in ["--waits"], []:
        first = row(rotating.bench.report(*view), cause_function="apply_boundary", from_trace=True)
        assert first["cause_line"] == line_of("planted_mpi.c", "the fault")
        assert first["cause_ranks"] == [0, 1]
        assert first["wait_s" if view else "cost_s"] > 0.7 * FAULT * STEP * ROUNDS


def test_windows_of_time_share_the_waits_out(rotating):
    whole = rotating.bench.report("--waits")
    cut = whole["run"]["wall_s"] - STEP * ROUNDS / 2
    parts = [seconds(rotating.bench.report("--waits", "--time", window)["rows"], kind="n_by_n")
             for window in (f":{cut}", f"{cut}:")]
    assert min(parts) > 0
    assert sum(parts) == pytest.approx(seconds(whole["rows"], kind="n_by_n"))


def test_the_path_is_as_long_as_the_run(rotating):
    report = rotating.bench.report("--critical-path")
    assert sum(r["share"] for r in report["rows"]) == pytest.approx(1)
    assert sum(r["path_s"] for r in report["rows"]) == pytest.approx(report["run"]["wall_s"],
                                                                     abs=0.05, rel=0.1)


def check_path(run, culprit, source, marker):
    """The path has the fault in every round, and the mean only in half of them."""
    need_calm(run)
    report = run.bench.report("--critical-path")
    slow = row(report, kind="code", function=culprit)
    assert slow["path_s"] == pytest.approx(0.45 * STEP * ROUNDS, rel=0.15, abs=run.queued)
    assert slow["imbalance_s"] == pytest.approx(FAULT / 2 * STEP * ROUNDS, rel=0.4, abs=run.queued)
    assert slow["line"] == line_of(source, marker)
    return slow


def test_the_path_follows_the_slow_rank(rotating):
    assert check_path(rotating, "apply_boundary", "planted_mpi.c", "the fault")["ranks"] == [0, 1]


def test_the_path_follows_the_slow_thread(team):
    slow = check_path(team, "sweep_boundary", "planted_openmp.c", "the fault of barrier")
    assert slow["threads"] == [0, 1]


def test_threads_wait_as_long_as_they_say(team):
    need_calm(team)
    assert "not timed" not in team.bench.text("--waits", "--time", "0:").stdout
    first = team.bench.report("--waits", "--time", "0:")["rows"][0]
    assert (first["kind"], first["cause_function"]) == ("openmp_barrier", "sweep_boundary")
    assert first["wait_s"] == pytest.approx(team.waited, rel=0.15, abs=team.queued)


def test_taking_turns_is_serialisation(rotating):
    need_calm(rotating)
    report = rotating.bench.report("--efficiency")
    assert row(report, metric="mpi_transfer", from_trace=True)["value"] > 0.9
    serialisation = row(report, metric="mpi_serialisation")["value"]
    assert serialisation == pytest.approx(1 - FAULT / 2, abs=0.03 + rotating.queued)


@pytest.mark.parametrize("call, first", [("MPI_Allreduce", 0), ("MPI_Waitall", ELUSIVE_ROUNDS)])
def test_the_estimate_agrees(elusive, call, first):
    rounds = list(zip(*elusive.times))[first:first + ELUSIVE_ROUNDS]
    waited = sum(abs(one[0] - other[0]) for one, other in rounds)
    exact, guess = (elusive.bench.report("--waits", *more)["rows"] for more in ([], ["--no-trace"]))
    assert not any(r["from_trace"] for r in guess)
    assert seconds(exact, call=call) == pytest.approx(waited, rel=0.15, abs=elusive.queued)
    assert seconds(guess, call=call) == pytest.approx(seconds(exact, call=call), rel=0.25)


def test_an_ideal_network_saves_the_waits_for_slow_calls(elusive):
    """Rank 1's work is all that is left."""
    for more in [], ["--no-trace"]:
        assert row(elusive.bench.report("--efficiency", *more),
                   metric="mpi_serialisation")["value"] > (0.85 if elusive.queued < 0.05 else 0.5)


def test_the_path_needs_a_trace(bench, rotating):
    bench.profile("true")
    assert "prof-run --trace" in bench.text("--critical-path", status=1).stderr
    for option in "--no-trace", "--per-rank":
        assert option in rotating.bench.text("--critical-path", option, status=2).stderr


def test_a_call_that_never_returns_is_no_transfer(bench):
    """Rank 1 waits at a barrier while rank 0 sleeps for a second, and then aborts."""
    program = bench.build("mpi_late_sender.c", compiler="mpicc.openmpi")
    bench.profile("--trace", program, "late abort", launcher=mpirun("openmpi", 2), status=None)
    for more in [], ["--no-trace"]:
        assert row(bench.report("--efficiency", *more), metric="mpi_transfer")["value"] > 0.8
        assert "--stuck" in bench.text("--waits", *more).stdout
    path = bench.report("--critical-path")["rows"]
    assert sum(r["path_s"] for r in path if r["call"] == "MPI_Barrier") < 0.3
    assert sum(r["path_s"] for r in path if r["kind"] != "mpi") > 0.9


def test_balanced_work_of_about_a_period_is_not_blamed(bench):
    """The early rank's work lasts 0.6 ms and the late one's 1 ms, so each is sampled."""
    record_bound(bench, "mpi_halos.c", "any", 8192, 800)
    rows = bench.report("--waits")["rows"]
    assert seconds(rows, cause_function="update_interior") < \
        0.4 * seconds(rows, cause_function="apply_boundary")
