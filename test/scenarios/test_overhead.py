"""Every report estimates what the recording cost."""
import re
import resource
import shutil
import time

import pytest

from harness import PROGRAMS, Bench, measured, mpirun

pytestmark = pytest.mark.shares_cores

RATE = 1000
PARTS = ("recorder_s", "ends_s", "samples_s", "mpi_s", "openmp_s")


def overhead_of(bench, *arguments):
    return bench.report("--ranks", *arguments)["quality"]["overhead"]


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A thread that works for over a second, and the kernel's account of that run."""
    bench = Bench(tmp_path_factory.mktemp("team"))
    program = bench.build("team.c", "-pthread")
    cpu, start = children_cpu_s(), time.monotonic()
    facts = measured(bench.profile("-F", RATE, program, 1, 1.05).stdout)
    facts["wall"] = time.monotonic() - start
    facts["launcher"] = children_cpu_s() - cpu - facts["cpu"]
    return bench, facts


def test_the_parts_agree_with_the_kernels_accounts(team):
    bench, facts = team
    overhead = overhead_of(bench)
    # The recorder cannot count the supervisor, or its own last write.
    assert 0.1 * facts["launcher"] < overhead["recorder_s"] <= facts["launcher"]
    assert overhead["samples"] == pytest.approx(RATE * facts["cpu"], rel=0.15)
    assert facts["cpu"] * 0.99 < overhead["thread_s"] < facts["wall"]
    # No machine takes an interrupt in under 100 ns, and this one had time left to work.
    assert 100e-9 < overhead["samples_s"] / overhead["samples"] < 1 / RATE
    assert 0 < overhead["stack_bytes"] <= 65536
    assert overhead["mpi_s"] == overhead["openmp_s"] == 0
    assert overhead["total_s"] == pytest.approx(sum(overhead[part] for part in PARTS))
    assert overhead["share"] == pytest.approx(overhead["total_s"] / overhead["thread_s"])


def test_the_header_gives_one_digit_and_calls_it_an_estimate(team):
    bench, _ = team
    shown = f"est. overhead {float(format(100 * overhead_of(bench)['share'], '.1g')):g}%"
    for view in [], ["--functions"]:
        for width in "80", "200":
            header = bench.text(*view, env={"COLUMNS": width}).stdout.splitlines()[1]
            assert header.endswith(", " + shown)
    assert bench.text("--time", "0.2:0.5", env={"COLUMNS": "200"}).stdout.splitlines()[1].endswith(
        ", whole run's " + shown)


def test_threads_and_time_do_not_narrow_it(team):
    bench, _ = team
    assert overhead_of(bench, "--time", "0.2:0.5") == overhead_of(bench)
    assert overhead_of(bench, "--thread", 0) == overhead_of(bench)


def test_a_short_run_gets_a_time_and_no_share(bench):
    bench.profile("true")
    if overhead_of(bench)["thread_s"] >= 1:
        pytest.skip("the machine is too busy for a short run")
    assert re.search(r"est\. overhead [\d.]+ ms$", bench.text("--ranks").stdout.splitlines()[1])


def test_calls_are_those_that_the_program_makes(bench):
    count = 500
    program = bench.build("counted_calls.c", "-fopenmp", compiler="mpicc.mpich")
    bench.profile(program, count, launcher=mpirun("mpich", 2), env={"OMP_WAIT_POLICY": "passive"})
    both, each = overhead_of(bench), [overhead_of(bench, "--rank", rank) for rank in (0, 1)]
    for overhead in each:
        assert overhead["mpi_calls"] == count + 2  # and MPI_Init and MPI_Finalize
        assert overhead["openmp_region_entries"] == 2 * count
        assert overhead["openmp_entries"] == 4 * count
        # Each reads a clock twice, and takes some hundreds of instructions.
        assert 10e-9 < overhead["mpi_s"] / overhead["mpi_calls"] < 2e-6
        assert 10e-9 < overhead["openmp_s"] / overhead["openmp_entries"] < 2e-6
    for key in *PARTS, "thread_s", "samples", "mpi_calls":
        assert both[key] == pytest.approx(each[0][key] + each[1][key])


def test_a_traced_call_costs_more(bench):
    program = bench.build("counted_calls.c", compiler="mpicc.mpich")
    bench.profile("--trace-filter", "1", program, 500, launcher=mpirun("mpich", 2))
    # Each rank times its own clock, and `ends_s` is a fixed multiple of that.
    plain, traced = (overhead["mpi_s"] / overhead["ends_s"]
                     for overhead in (overhead_of(bench, "--rank", rank) for rank in (0, 1)))
    assert 1.5 * plain < traced < 3 * plain


def test_a_profile_without_unit_costs_gets_no_estimate(bench):
    launch = bench.folder / "prof.out/old"
    launch.mkdir(parents=True)
    shutil.copy(PROGRAMS.parent / "format/version-1/mpi.prof", launch / "rank-00001.prof")
    overhead = overhead_of(bench)
    assert overhead["recorder_s"] > 0 and overhead["mpi_calls"] > 0
    for key in "share", "total_s", "ends_s", "samples_s", "mpi_s", "stack_bytes":
        assert overhead[key] is None
    assert "overhead" not in bench.text().stdout.splitlines()[1]
