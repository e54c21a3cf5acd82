"""--io under MPI: MPI-IO counts once, the library's own files are apart, and the findings."""
import pytest

from harness import MPIS, PROF_RUN, Bench, line_of, mpirun, row
from strace_io import reported, strace, traced

KINDS = {"tiny_writes", "one_rank_writes", "all_ranks_read"}
PARTS = ("compute_s", "mpi_s", "openmp_s", "io_s", "kernel_s", "blocked_s", "runqueue_s")


def record(bench, mpi, *arguments, source="io_mpi.c", options=(), prefix=()):
    compiler = "mpicc" if source.endswith(".c") else "mpif90"
    program = bench.build(source, "-O0", compiler=f"{compiler}.{mpi}")
    bench.run(*mpirun(mpi, 2), PROF_RUN, "--io", *options, *prefix, program, *arguments)
    return program


def shared(bench, report, **keys):
    return row(report, path=str(bench.folder.resolve() / "shared"), **keys)


@pytest.fixture(scope="module", params=MPIS)
def recorded(request, tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("mpi-io"))
    return bench, request.param, record(bench, request.param)


def test_mpi_io_counts_once_as_the_program_asked_for_it(recorded):
    bench, _, _ = recorded
    report = bench.report("--io", "--per-rank")
    for rank in range(2):
        file = shared(bench, report, rank=rank)
        assert (file["bytes_written"], file["bytes_read"]) == (3 * 8000, 8000 + 24)
        assert [file[key] for key in ("writes", "reads", "opens", "syncs")] == [3, 2, 1, 1]
    site = row(bench.report("--io-sites"), line=line_of("io_mpi.c", "/* alone */"))
    assert (site["operation"], site["calls"], site["bytes"], site["mpi_io"]) == (
        "write", 2, 16000, True)


def test_the_system_calls_beneath_are_those_that_strace_sees(recorded, bench):
    own, mpi, program = recorded
    bench.run(*mpirun(mpi, 2), *strace(), program)
    expected, report = traced(bench.folder), own.report("--io")
    file = shared(own, report)
    assert file["bytes_written"] == expected["shared"]["bytes_written"]
    assert file["system_bytes_written"] == expected["shared"]["bytes_written"]
    assert file["system_bytes_read"] == expected["shared"]["bytes_read"]
    for name in ("own.0", "own.1"):
        assert reported(own.folder, report)[name] == expected[name]


def test_what_the_library_reads_is_set_apart(recorded):
    bench, _, _ = recorded
    report = bench.report("--io")
    folder = bench.folder.resolve()
    assert {r["path"] for r in report["rows"]} == {
        str(folder / name) for name in ("shared", "own.0", "own.1")}
    totals = {"rows": report["totals"]}
    assert row(totals, owner="program")["bytes_read"] == 2 * (8000 + 24)
    assert row(totals, owner="mpi_library")["bytes_read"] > 0


def test_the_time_of_mpi_io_is_io_and_not_mpi(recorded):
    bench, _, _ = recorded
    rank = row(bench.report("--ranks"), rank=0)
    files = bench.report("--io", "--rank", 0)["rows"]
    calls = bench.report("--mpi", "--rank", 0)["rows"]
    assert rank["io_s"] == pytest.approx(sum(r["time_s"] for r in files), abs=1e-4)
    assert sum(rank[part] for part in PARTS) == pytest.approx(rank["thread_s"], abs=1e-4)
    in_files = shared(bench, {"rows": files})["time_s"]
    assert rank["mpi_s"] + in_files <= sum(r["time_s"] for r in calls) + 1e-3


@pytest.mark.parametrize("mpi", MPIS)
def test_the_fortran_binding_counts_once(bench, mpi):
    record(bench, mpi, source="io_mpi.f90")
    file = shared(bench, bench.report("--io"))
    assert (file["bytes_written"], file["bytes_read"], file["calls"]) == (16000, 4000, 4)
    site = row(bench.report("--io-sites"), operation="write")
    assert site["line"] == line_of("io_mpi.f90", "MPI_File_write_at_all")


def test_without_the_mpi_probe_the_system_calls_count(bench):
    record(bench, "mpich", options=["--no-mpi"])
    report = bench.report("--io")
    assert shared(bench, report)["bytes_written"] == 2 * 3 * 8000
    assert all(r["path"].startswith(str(bench.folder.resolve())) for r in report["rows"])


def findings(bench, habit):
    (bench.folder / "input").write_bytes(bytes(8 << 20))
    record(bench, "mpich", habit)
    return {r["kind"]: r for r in bench.report()["rows"] if r["kind"] in KINDS}


def test_tiny_writes_and_a_common_input_are_found(bench):
    found = findings(bench, "bad")
    assert set(found) == {"tiny_writes", "all_ranks_read"}
    tiny, common = found["tiny_writes"], found["all_ranks_read"]
    assert tiny["line"] == line_of("io_mpi.c", "piece by piece")
    assert "60000 tiny writes" in tiny["finding"] and "8 B" in tiny["finding"]
    assert common["line"] == line_of("io_mpi.c", "/* the input */")
    assert "input" in common["finding"] and common["ranks"] == [0, 1]
    assert len(bench.text().stdout.splitlines()) <= 24
    assert "at a time to pie ces." in bench.text("--top", 20).stdout or not tiny["in_verdict"]


def test_a_lone_writer_is_found(bench):
    lone = findings(bench, "lone")["one_rank_writes"]
    assert lone["cause_line"] == line_of("io_mpi.c", "the lone writer")
    assert (lone["cause_ranks"], lone["ranks"], lone["in_verdict"]) == ([0], [1], True)


def test_a_rank_that_computes_where_it_prints_is_no_lone_writer(bench):
    cost_s = findings(bench, "busy").get("one_rank_writes", {"cost_s": 0})["cost_s"]
    assert cost_s <= row(bench.report("--ranks"), rank=0)["io_s"] + 0.05


def test_ranks_that_each_do_their_part_get_no_finding(bench):
    assert findings(bench, "parts") == {}
