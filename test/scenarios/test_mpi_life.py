"""MPI counts hold over threads, long runs and bad endings, and its times match the program's."""
import pytest
from pytest import approx

from harness import MPIS, PROF_RUN, Bench, line_of, measured, mpirun, row


@pytest.fixture(scope="module", params=MPIS)
def mpi(request):
    return request.param


def record(bench, mpi, ranks, source, *arguments, options=(), **how):
    program = bench.build(source, "-pthread", compiler=f"mpicc.{mpi}")
    return bench.run(*mpirun(mpi, ranks), PROF_RUN, *options, program, *arguments, **how)


def figures(report, function):
    found = row(report, function=function)
    return found["calls"], found["bytes_sent"] or 0, found["bytes_received"] or 0


@pytest.mark.shares_cores
def test_threads_that_come_and_go(bench, mpi):
    brief = 600  # and as many again that wait: more threads than the probe has tables
    told = measured(record(bench, mpi, 1, "mpi_threads.c", brief).stdout)
    report = bench.report("--mpi")
    assert figures(report, "MPI_Send") == (brief, 8 * brief, 0)
    assert figures(report, "MPI_Wait") == (brief, 0, 8 * brief)
    assert figures(report, "MPI_Waitall") == (6000, 0, 56000)
    assert row(bench.report("--mpi-matrix"), to=0)["messages"] == 6000 + brief
    threads = bench.report("--threads")
    for n in 1, 2, 3:
        own = bench.report("--mpi", "--thread", row(threads, tid=told[str(n)])["thread"])
        assert sum(r["calls"] or 0 for r in own["rows"]) == 3000 * n
        assert figures(own, "MPI_Irecv") == (1000 * n, 0, 0)
        assert figures(own, "MPI_Isend") == (1000 * n, 4000 * n * n, 0)
        assert figures(own, "MPI_Waitall") == (1000 * n, 0, 4000 * n * n)


@pytest.fixture(scope="module")
def long_life(mpi, tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("long_life"))
    program = bench.build("mpi_long_life.c", "-O0", compiler=f"mpicc.{mpi}")
    return bench, measured(bench.run(*mpirun(mpi, 1), PROF_RUN, program).stdout)


@pytest.mark.shares_cores
def test_queries_before_init_and_finalize_from_atexit(long_life):
    bench, told = long_life
    assert (told["before"], told["during"], told["after"]) == (100, 110, 111)
    report = bench.report("--mpi-sites")
    assert row(report, function="MPI_Finalize")["calls"] == 1
    assert not report["quality"]["partial"]


@pytest.mark.shares_cores
def test_ten_million_polls_in_flat_memory(long_life):
    bench, told = long_life
    report = bench.report("--mpi")
    assert figures(report, "MPI_Iprobe") == (10_000_000, 0, 0)
    assert figures(report, "MPI_Waitall") == (100_000, 0, 400_000)
    assert told["growth_bytes"] < 400_000  # four bytes a request would exceed it


@pytest.mark.shares_cores
def test_more_sites_than_the_table_holds(long_life):
    bench, _ = long_life
    report = bench.report("--mpi")
    assert figures(report, "MPI_Bcast") == (5000, 5000, 0)
    assert figures(report, "MPI_Barrier") == (1, 0, 0)  # first called when the table is full
    sites = [r for r in bench.report("--mpi-sites")["rows"] if r["function"] == "MPI_Bcast"]
    [other] = [r for r in sites if (r["calls"] or 0) > 1]
    assert other["line"] is None and other["calls"] == 5000 - (len(sites) - 1)


@pytest.fixture(scope="module")
def late_sender(mpi, tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("late_sender"))
    done = record(bench, mpi, 2, "mpi_late_sender.c", options=["-F", 2000])
    return bench, measured(done.stdout)


def test_time_by_the_programs_own_clock(late_sender):
    bench, told = late_sender
    site = row(bench.report("--mpi-sites"), function="MPI_Recv")
    assert (site["caller"], site["line"]) == ("fetch", line_of("mpi_late_sender.c", "MPI_Recv"))
    # The program's clock is outside the call, where it can lose the core for a moment.
    for key, seconds in [("min_call_s", told["brief_s"]), ("max_call_s", told["long_s"]),
                         ("time_s", told["brief_s"] + told["long_s"])]:
        assert seconds - 0.02 < site[key] < 1.01 * seconds


def test_the_share_of_each_rank(late_sender):
    bench, _ = late_sender
    for rank in bench.report("--ranks")["rows"]:
        calls = bench.report("--mpi", "--rank", rank["rank"])["rows"]
        assert rank["mpi_s"] == approx(sum(r["time_s"] for r in calls), abs=0.1 * rank["wall_s"])


def test_depth_splits_a_wrappers_site_by_its_callers(late_sender):
    bench, told = late_sender
    paths = [r for r in bench.report("--mpi-sites", "--depth", 2)["rows"]
             if r["function"] == "MPI_Recv"]
    for phase in "brief", "long":
        [path] = [r for r in paths if f"{phase}_phase" in str(r)]
        assert path["time_s"] == approx(told[f"{phase}_s"], abs=0.06)


def test_the_librarys_insides_fold_into_the_call(late_sender):
    bench, told = late_sender
    call = row(bench.report("--functions", "--rank", 0), function="MPI_Recv")
    assert call["self_s"] == approx(call["total_s"])
    assert call["self_s"] == approx(told["brief_s"] + told["long_s"], rel=0.2)
    unfolded = bench.report("--functions", "--unfold-mpi", "--rank", 0)["rows"]
    assert sum(r["self_s"] for r in unfolded if "MPI_Recv" in r["function"]) < call["self_s"] / 2


def test_no_mpi(bench, mpi):
    record(bench, mpi, 2, "mpi_late_sender.c", options=["--no-mpi"])
    report = bench.report("--ranks")
    assert report["quality"]["mpi_counted"] is False
    assert row(report, rank=0)["mpi_s"] > 0  # its 0.4 s of waiting, from the stacks


@pytest.mark.parametrize("ending", ["abort", "crash", "kill"])
def test_a_bad_ending_keeps_the_counts(bench, mpi, ending):
    if (mpi, ending) == ("mpich", "abort"):
        # Hydra kills the recorder at once, so only what precedes a checkpoint is kept.
        ending = "late abort"
    done = record(bench, mpi, 2, "mpi_late_sender.c", ending, status=None)
    assert done.returncode == 7 if "abort" in ending else done.returncode != 0
    report = bench.report("--mpi", "--rank", 0)
    assert figures(report, "MPI_Recv") == (2, 0, 8)
    assert figures(report, "MPI_Barrier") == (1, 0, 0)
    if ending == "abort":
        assert figures(report, "MPI_Abort") == (1, 0, 0)
    if ending == "late abort":
        assert report["quality"]["partial"]
