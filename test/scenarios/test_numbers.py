"""Shares and seconds agree with what the program measured of itself."""
import os

import pytest
from pytest import approx

from harness import Bench, line_of, measured, row, tolerance

PARTS = ["compute_s", "mpi_s", "openmp_s", "io_s", "kernel_s", "blocked_s",
         "runqueue_s"]


def sampled_total(report):
    """Seconds with a place in the code, which leaves out the machine's load."""
    return sum(r["self_s"] + r.get("library_s", 0) for r in report["rows"]
               if r["function"] != "[waiting for a CPU]")


@pytest.mark.parametrize("source, flags, heavy, light", [
    ("known_split.c", [], "heavy", "light"),
    ("known_split.cpp", [], "physics::Solver::heavy",
     "physics::light<300000>"),
    ("known_split.f90", ["-fno-inline"], "physics::heavy", "physics::light"),
])
def test_shares_of_functions_and_lines(bench, source, flags, heavy, light):
    own = measured(bench.profile_whole("-F", 2000, bench.build(source, *flags)).stdout)
    functions, lines = bench.report("--functions"), bench.report("--lines")
    samples = functions["quality"]["samples"]
    assert functions["quality"]["complete_stacks"] > 0.99
    assert samples == approx(2000 * own["total"], rel=0.1)

    def check(seconds, report, *parts):
        share = sum(own[part] for part in parts) / own["total"]
        assert seconds / sampled_total(report) == approx(
            share, abs=tolerance(share, samples))

    check(row(functions, function=heavy)["self_s"], functions,
          "first", "second")
    check(row(functions, function=light)["self_s"], functions, "third")
    comment = {"c": "/* ", "cpp": "// ", "f90": "! "}[source.split(".")[1]]
    for part, function in ("first", heavy), ("second", heavy), ("third", light):
        line = row(lines, line=line_of(source, comment + part), function=function)
        check(line["time_s"], lines, part)
    call = row(lines, line=line_of(source, comment + "library call"))
    check(call["time_s"], lines, "library")
    assert call["library_s"] > 0.9 * call["time_s"]


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("phases"))
    return bench, measured(bench.profile(bench.build("phases.c")).stdout)


def test_parts_add_up_to_wall_time(phases):
    bench, own = phases
    [rank] = bench.report("--ranks")["rows"]
    assert rank["wall_s"] == approx(own["wall"], abs=0.15)
    assert rank["thread_s"] == approx(rank["wall_s"], abs=0.01)
    assert sum(rank[part] or 0 for part in PARTS) == approx(rank["thread_s"],
                                                            abs=1e-3)
    assert rank["compute_s"] == approx(1, abs=0.1)
    assert rank["kernel_s"] == approx(1, abs=0.1)
    assert rank["blocked_s"] == approx(2, abs=0.1)


def test_blocked_time_has_its_lines(phases):
    lines = phases[0].report("--lines")
    for marker, seconds in ("long nap", 1.5), ("short naps", 0.5):
        line = row(lines, line=line_of("phases.c", f"/* {marker}"))
        assert line["time_s"] == approx(seconds, abs=0.25)


def test_kernel_time_has_a_line_only_where_it_can_be_sampled(phases):
    bench = phases[0]
    with open("/proc/sys/kernel/perf_event_paranoid") as setting:
        allowed = os.geteuid() == 0 or int(setting.read()) < 2
    if allowed:
        found = row(bench.report("--lines"),
                    line=line_of("phases.c", "/* system call"))["time_s"]
    else:
        found = row(bench.report("--functions"), function="[kernel]")["self_s"]
    assert found == approx(1, abs=0.1)


def test_time_filter_picks_a_phase(phases):
    bench, own = phases
    window = f"{own['computed'] + 0.25}:{own['computed'] + 1.25}"
    functions = bench.report("--functions", "--time", window)
    assert row(functions, function="long_nap")["total_s"] == approx(1, abs=0.1)


def test_memory_peak_and_course(phases):
    bench, own = phases
    [rank] = bench.report("--ranks")["rows"]
    assert rank["max_rss_bytes"] == approx(own["rss"], rel=0.02)
    course = [(r["to_s"], r["rss_bytes"])
              for r in bench.report("--memory")["rows"]]
    assert max(size for at, size in course if at < own["woke"] - 0.2) < 10e6
    assert max(size for _, size in course) == approx(own["rss"], rel=0.02)


def test_waiting_for_a_cpu_is_not_blocked(bench):
    one_cpu = min(os.sched_getaffinity(0))
    bench.profile(bench.build("team.c", "-pthread"), 3, 0.3,
                  launcher=["taskset", "-c", one_cpu])
    for thread in bench.report("--threads")["rows"][1:]:
        assert thread["compute_s"] + thread["kernel_s"] == approx(0.3, abs=0.03)
        assert thread["runqueue_s"] > 0.5
        assert thread["blocked_s"] < 0.1


@pytest.mark.parametrize("flags", [["-O0"], ["-fno-omit-frame-pointer"]])
def test_blocked_path_needs_no_frame_pointer_register(bench, flags):
    """The kernel tells only SP and PC of a sleeping thread."""
    with bench.start("prof-run", bench.build("ending.c", *flags), "hang",
                     0) as job:
        with pytest.raises(Exception, match="timed out"):
            job.wait(0.4)
        job.terminate()
    path = max(bench.stacks().items(), key=lambda item: item[1])[0]
    assert path[0] == "_start" and "main" in path and "pause" in path[-1]
