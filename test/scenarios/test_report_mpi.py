"""The MPI views and the folding of MPI's insides, on a program that times its own waits."""
import pytest

from harness import MPIS, Bench, line_of, measured, mpirun, row, tolerance

SOURCE = "mpi_wrapper.c"
PARTS = ["compute_s", "mpi_s", "openmp_s", "kernel_s", "blocked_s", "runqueue_s"]


@pytest.fixture(scope="module", params=MPIS)
def job(request, tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp(request.param))
    program = bench.build(SOURCE, compiler="mpicc." + request.param)
    done = bench.profile("-F", 2000, program, launcher=mpirun(request.param, 2))
    bench.truth = measured(done.stdout)
    return bench


def test_insides_fold_into_the_call_and_callbacks_do_not(job):
    stacks = job.stacks()
    inside = {path[path.index("wrapper"):] for path in stacks if "MPI_Recv" in path}
    assert inside == {("wrapper", "MPI_Recv")}
    assert {path[-3:] for path in stacks if path[-1] == "slow_operator"} == {
        ("main", "MPI_Allreduce", "slow_operator")}
    assert row(job.report("--functions"), function="MPI_Recv")["module"].startswith("libmpi")

    unfolded = job.stacks("--unfold-mpi")
    assert any("wrapper" in path[:-3] for path in unfolded)
    assert sum(unfolded.values()) == pytest.approx(sum(stacks.values()), abs=0.01)
    files = {r["file"] for r in job.report("--lines", "--unfold-mpi")["rows"] if r["file"]}
    assert [name.split("/")[-1] for name in files] == [SOURCE]


def test_depth_splits_a_wrapper_by_its_callers(job):
    waited = job.truth["patient"] + job.truth["hasty"]
    whole = row(job.report("--mpi-sites", "--rank", 0), function="MPI_Recv")
    assert (whole["caller"], whole["line"]) == ("wrapper", line_of(SOURCE, "the receive"))
    assert (whole["calls"], whole["bytes_received"]) == (20, 80)
    assert 0.8 * waited < whole["time_s"] < 1.01 * waited

    report = job.report("--mpi-sites", "--depth", 1, "--rank", 0)
    patient = row(report, function="MPI_Recv", outer_caller="patient")
    hasty = row(report, function="MPI_Recv", outer_caller="hasty")
    assert patient["outer_line"] == line_of(SOURCE, "the long wait")
    assert patient["calls"] is None and patient["share_error"] > 0
    assert patient["time_s"] + hasty["time_s"] == pytest.approx(whole["time_s"])
    # Samples miss the time without a CPU, which can all fall to one caller.
    [rank] = job.report("--ranks", "--rank", 0)["rows"]
    unseen = (rank["runqueue_s"] + rank["mpi_runqueue_s"]) / waited
    share = job.truth["patient"] / waited
    samples = 2000 * row(job.report("--functions", "--rank", 0), function="MPI_Recv")["cpu_s"]
    assert patient["time_s"] / whole["time_s"] == pytest.approx(
        share, abs=tolerance(share, samples) + unseen)


def test_a_ranks_mpi_time_is_that_of_its_calls(job):
    calls = job.report("--mpi", "--per-rank")["rows"]
    for rank in job.report("--ranks")["rows"]:
        assert sum(rank[part] for part in PARTS) == pytest.approx(rank["thread_s"])
        assert rank["mpi_s"] == pytest.approx(
            sum(r["time_s"] for r in calls if r["rank"] == rank["rank"]), rel=0.01)


def test_tables_fit_and_say_the_main_thing(job):
    for arguments, words in [
            ([], "in MPI_Recv"), (["--mpi"], "MPI_Recv"), (["--mpi", "--by-node"], "host"),
            (["--mpi-sites", "--depth", 2], "< patient"), (["--mpi-sizes"], "4 to 7 B"),
            (["--mpi-matrix"], "within a node"), (["--mpi-matrix", "--by-node"], "80 B"),
            (["--mpi-matrix", "--time", "0:"], "leave out --time"), (["--ranks"], "MPI %")]:
        text = job.text(*arguments, env={"COLUMNS": "80"}).stdout
        assert words in text and max(map(len, text.splitlines())) <= 80, text
    assert len(job.text().stdout.splitlines()) < 24
    totals = job.report("--mpi-matrix")["totals"]
    assert [(t["same_node"], t["messages"]) for t in totals] == [(True, 20), (False, 0)]


@pytest.mark.parametrize("arguments, words", [
    (["--mpi", "--depth", 1], "--mpi-sites"), (["--mpi-sites", "--depth", "x"], "0 to 1024"),
    (["--by-node"], "--nodes"), (["--mpi", "--by-node", "--per-rank"], "leave out"),
    (["--mpi", "--unfold-mpi"], "--functions"), (["--matrix"], "--mpi-matrix")])
def test_slips_get_a_hint(tmp_path, arguments, words):
    assert words in Bench(tmp_path).text(*arguments, status=2).stderr
