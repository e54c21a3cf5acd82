"""OpenMP's paths, parts and regions, against what the program measured of itself."""
import pytest

from harness import line_of, measured, row, tolerance
from planted import builder

SOURCE = "openmp_shapes.c"
LOSSES = ["barrier", "lock", "overhead", "idle_serial", "idle_mpi"]

runtimes = pytest.mark.parametrize("runtime", ["libgomp", "libomp"])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return builder(tmp_path_factory, lambda bench, runtime: bench.build(
        SOURCE, "-fopenmp", compiler="gcc" if runtime == "libgomp" else "clang"))


def record(bench, program, mode, *options, policy="passive"):
    return measured(bench.profile("-F", 2000, *options, program, mode,
                                  env={"OMP_WAIT_POLICY": policy, "OMP_PROC_BIND": "true"}).stdout)


def under(stacks, *functions):
    """The seconds on paths that have all these functions, in this order."""
    def has(path):
        rest = iter(path)
        return all(function in rest for function in functions)
    return sum(seconds for path, seconds in stacks.items() if has(path))


@runtimes
@pytest.mark.parametrize("policy", ["active", "passive"])
def test_spinning_is_never_work(bench, program, runtime, policy):
    said = record(bench, program(runtime), "lopsided", policy=policy)
    slack = 0.05 * said["elapsed"]
    work = said["busy_0"] + said["busy_1"]

    region = row(bench.report("--openmp"), function="lopsided")
    assert region["line"] == line_of(SOURCE, "the lopsided region")
    assert (region["calls"], region["min_threads"], region["max_threads"]) == (said["steps"], 2, 2)
    assert region["elapsed_s"] == pytest.approx(said["elapsed"], abs=slack)
    assert region["work_s"] == pytest.approx(work, abs=slack)
    assert region["wait_s"] == pytest.approx(said["waited"], abs=slack)
    assert region["imbalance"] == pytest.approx(said["waited"] / (2 * said["elapsed"]), abs=0.05)

    for number in (0, 1):
        thread = row(bench.report("--threads"), thread=number)
        assert thread["openmp_work_s"] == pytest.approx(said[f"busy_{number}"], abs=slack)
        assert thread["compute_s"] < said[f"busy_{number}"] + slack
        assert sum(thread[f"openmp_{loss}_s"] for loss in LOSSES) == pytest.approx(
            thread["openmp_s"], abs=1e-5)
        parts = ["compute_s", "mpi_s", "openmp_s", "kernel_s", "blocked_s", "runqueue_s"]
        assert sum(thread[part] for part in parts) == pytest.approx(thread["thread_s"], abs=1e-5)


@runtimes
def test_workers_time_splits_among_the_callers(bench, program, runtime):
    record(bench, program(runtime), "callers")
    stacks = bench.stacks("--thread", 1)
    often, seldom = (under(stacks, "main", caller, "shared", "shared [OpenMP region]")
                     for caller in ("often", "seldom"))
    assert often + seldom > 0.95 * under(stacks, "shared [OpenMP region]")
    assert often / (often + seldom) == pytest.approx(0.75, abs=tolerance(0.75, 800))

    tree = bench.report("--tree")["rows"]
    bodies = [r for r in tree if r["function"] == "shared [OpenMP region]" and r["share"] > 0.05]
    assert len(bodies) == 2  # one for each caller, with both threads in it
    assert not [r for r in tree if (r["module"] or "").startswith(runtime)]


@runtimes
def test_nested_regions_with_changing_teams(bench, program, runtime):
    steps = record(bench, program(runtime), "nested")["steps"]
    report = bench.report("--openmp")
    outer, inner = (row(report, function=name, line=line_of(SOURCE, f"the {name} region"))
                    for name in ("outer", "inner"))
    assert (outer["calls"], inner["calls"]) == (steps, 2 * steps)
    assert (inner["min_threads"], inner["mean_threads"], inner["max_threads"]) == (1, 1.5, 2)
    stacks = bench.stacks()
    assert under(stacks, "main", "outer", "outer [OpenMP region]", "inner",
                 "inner [OpenMP region]") > 0.9 * under(stacks, "inner [OpenMP region]")


@runtimes
def test_a_task_in_a_barrier_is_work(bench, program, runtime):
    said = record(bench, program(runtime), "tasks", policy="active")
    region = row(bench.report("--openmp"), function="chores")
    assert region["work_s"] == pytest.approx(said["busy_0"] + said["busy_1"], rel=0.1)


def test_without_the_probe_it_says_what_is_not_known(bench, program):
    record(bench, program("libgomp"), "lopsided", "--no-openmp")
    report = bench.report("--openmp")
    region = row(report, function="lopsided")
    assert (region["sampled"], region["calls"], region["wait_s"]) == (True, None, None)
    assert any("--no-openmp" in warning for warning in report["quality"]["warnings"])
    assert row(bench.report("--ranks"))["openmp_barrier_s"] is None
