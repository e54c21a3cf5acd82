"""--heap on programs with known allocation, against their sources and against heaptrack.

No bound here is a matter of chance. Each marked line allocates in one unbroken run on each thread,
so its estimate is out by less than a stratum at each end, in each of the two draws. Strata double
after 1,024 samples at the soonest, or 4,096 in the first draw; from 64 KiB on, after a quarter of
that. So they are at most 64 and 16 KiB while the leak and the nodes are made, even after MPI_Init,
and 512 and 64 KiB in the churn. That is at most 1.7% of a line.
"""
import re
import shutil
import subprocess

import pytest

from harness import MPIS, Bench, line_of, mpirun, row

MIB = 1 << 20
LEAK, NODES, GRID = 1000 * 10000, 200000 * 120, 48 * MIB
# Allocated, live at the peak, never freed; blocks.
KNOWN = {"the scratch": (40 * MIB, 0, 0, 1), "the leak": (LEAK, LEAK, LEAK, 1000),
         "the nodes": (NODES, NODES, 0, 200000), "the grid": (GRID, GRID, 0, 1),
         "the churn": (30000 * 4000, 0, 0, 30000)}
KEYS = "allocated_bytes", "peak_bytes", "leaked_bytes", "allocations"
PEAK = LEAK + NODES + GRID
SOURCES = {"heap_known.c": ["-pthread"], "heap_known.cpp": ["-pthread", "-std=c++17"],
           "heap_known.f90": ["-fopenmp"]}
UNITS = {"B": 1, "K": 1e3, "M": 1e6, "G": 1e9}


def near(value):
    return pytest.approx(value, rel=0.03)


def line_row(report, source, marker):
    return row(report, line=line_of(source, marker), mpi_call=None)


def assert_known(report, source):
    for marker, amounts in KNOWN.items():
        found = line_row(report, source, marker)
        assert found["file"].endswith(source)
        assert [found[key] for key in KEYS] == near(list(amounts)), marker
        if amounts[-1] == 1:
            assert [found[key] for key in KEYS] == list(amounts)
            assert found["allocated_error_bytes"] == 0
    [totals] = report["totals"]
    assert totals["max_peak_bytes"] == near(PEAK)
    assert not [warning for warning in report["quality"]["warnings"] if "heap" in warning]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("heap"))


@pytest.fixture(scope="module")
def recorded(shared):
    """Builds a source and records it, once. Gives the program, and its --heap."""
    done = {}

    def record(source):
        if source not in done:
            program = shared.build(source, *SOURCES[source], output=source + ".x")
            shared.profile("--heap", "-o", source + ".out", program)
            done[source] = program, shared.report("--heap", source + ".out")
        return done[source]
    return record


@pytest.mark.parametrize("source", SOURCES)
def test_lines_have_what_the_source_says(recorded, source):
    assert_known(recorded(source)[1], source)


def amount(text):
    return float(text[:-1]) * UNITS[text[-1]]


def heaptrack_lines(printed, source, what):
    """Bytes by the innermost line of the source."""
    lines = {}
    for size, frames in re.findall(rf"^(\S+) {what} over \d+ calls from\n((?:  .*\n)+)", printed,
                                   re.MULTILINE):
        for line in re.findall(rf"{re.escape(source)}:(\d+)", frames)[:1]:
            lines[int(line)] = lines.get(int(line), 0) + amount(size)
    return lines


@pytest.mark.skipif(not shutil.which("heaptrack_print"), reason="heaptrack is not installed")
@pytest.mark.parametrize("source", SOURCES)
def test_figures_are_within_5_percent_of_heaptracks(recorded, bench, source):
    program, ours = recorded(source)
    # With no display, it cannot open its window at the end.
    bench.run("env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "heaptrack", "-o", "theirs", program)
    [data] = bench.folder.glob("theirs.*")
    printed = bench.run("heaptrack_print", data, "-p1", "-l1", "-a0", "-T0", "-m0",
                        "-H", "sizes").stdout
    sizes = [line.split() for line in (bench.folder / "sizes").read_text().splitlines()]
    [totals] = ours["totals"]
    for key, theirs in {
            "max_peak_bytes": amount(re.search(r"peak heap memory consumption: (\S+)", printed)[1]),
            "leaked_bytes": amount(re.search(r"total memory leaked: (\S+)", printed)[1]),
            "allocated_bytes": sum(int(size) * int(count) for size, count in sizes),
            "allocations": sum(int(count) for _, count in sizes)}.items():
        assert totals[key] == pytest.approx(theirs, rel=0.05), key
    for key, what, count in [("peak_bytes", "peak memory consumed", 3),
                             ("leaked_bytes", "leaked", 1)]:
        lines = {line: size for line, size in heaptrack_lines(printed, source, what).items()
                 if size > MIB}
        assert len(lines) == count
        for line, size in lines.items():
            assert row(ours, line=line)[key] == pytest.approx(size, rel=0.05)


@pytest.mark.parametrize("library, linked", [("libjemalloc.so.2", False),
                                             ("libtcmalloc_minimal.so.4", True)])
def test_a_replacement_allocator_counts_nothing_twice(recorded, bench, library, linked):
    source = "heap_known.cpp"
    path = subprocess.check_output(["gcc", f"-print-file-name={library}"], text=True).strip()
    if path == library:
        pytest.skip(f"{library} is not installed")
    program = bench.build(source, *SOURCES[source], path) if linked else recorded(source)[0]
    bench.profile("--heap", program, env={} if linked else {"LD_PRELOAD": path})
    report = bench.report("--heap")
    assert_known(report, source)
    assert report["totals"][0]["mapped_bytes"] == 0
    assert row(bench.report("--heap-ranks"))["allocator"] == library


def test_a_thread_has_the_blocks_that_it_allocated(recorded, shared):
    source = "heap_known.c"
    recorded(source)
    main = shared.report("--heap", "--thread", "0", source + ".out")
    assert line_row(main, source, "the grid")["peak_bytes"] == GRID
    assert line_of(source, "the nodes") not in [r["line"] for r in main["rows"]]
    assert main["totals"][0]["max_peak_bytes"] is None


def test_the_summary_names_the_peak_and_a_pack_keeps_it(recorded, shared):
    source = "heap_known.c"
    whole = recorded(source)[1]
    finding = row(shared.report(source + ".out"), kind="heap_peak")
    assert finding["line"] == line_of(source, "the grid") and "48 MiB of it" in finding["finding"]
    shared.text("--pack", "heap.pack", source + ".out")
    assert shared.report("--heap", "heap.pack")["rows"] == whole["rows"]


def test_without_lines_a_row_is_the_function_that_called_new(recorded, bench):
    bench.run("objcopy", "--strip-debug", recorded("heap_known.cpp")[0], "bare")
    bench.profile("--heap", "./bare")
    report = bench.report("--heap")
    assert row(report, function="make_nodes", line=None)["peak_bytes"] == near(NODES)
    assert row(report, function="main")["peak_bytes"] == near(GRID + LEAK)


@pytest.mark.parametrize("mpi", MPIS)
def test_ranks_add_up_and_the_worst_is_named(bench, mpi):
    source = "heap_known.c"
    program = bench.build(source, "-pthread", "-DWITH_MPI", compiler=f"mpicc.{mpi}")
    bench.profile("--heap", program, launcher=mpirun(mpi, 2))
    report = bench.report("--heap")
    grid = line_row(report, source, "the grid")
    assert (grid["peak_bytes"], grid["max_peak_bytes"], grid["max_rank"]) == (3 * GRID, 2 * GRID, 1)
    assert line_row(report, source, "the nodes")["peak_bytes"] == near(2 * NODES)
    assert line_row(report, source, "the leak")["leaked_bytes"] == near(2 * LEAK)
    assert line_row(report, source, "the churn")["allocated_bytes"] == near(2 * 30000 * 4000)
    assert row(report, line=line_of(source, "the start"), mpi_call="MPI_Init")["allocated_bytes"]

    ranks = bench.report("--heap-ranks")
    worst, other = ranks["rows"]
    assert (worst["rank"], other["rank"]) == (1, 0) and worst["peak_bytes"] >= 0.99 * (PEAK + GRID)
    assert worst["peak_bytes"] <= worst["host_peak_bytes"]
    assert worst["host_peak_bytes"] <= worst["peak_bytes"] + other["peak_bytes"]
    [totals] = ranks["totals"]
    assert (totals["max_rank"], totals["max_host"]) == (1, worst["host"])
