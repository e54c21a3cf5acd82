"""--heap with each way to get memory, to share a rank among processes, and to end."""
import math
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import PROF_RUN, PROGRAMS, Bench, await_value, line_of, measured, row

MIB = 1 << 20
SOURCE = "heap_ways.c"


@pytest.fixture(scope="module")
def ways(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("ways")).build(SOURCE, "-pthread")


def marked(report, marker, source=SOURCE):
    return row(report, line=line_of(source, marker))


def mebibytes(report, marker):
    """Allocated, and never freed."""
    found = marked(report, marker)
    return found["allocated_bytes"] / MIB, found["leaked_bytes"] / MIB


@pytest.fixture(scope="module")
def counted(ways, tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("counted"))
    bench.profile("--heap", ways, "family", "mappings", "alternate")
    return bench.report("--heap")


def test_the_whole_malloc_family_is_counted(counted):
    for size, name in enumerate(["posix_memalign", "aligned_alloc", "memalign", "valloc", "pvalloc",
                                 "calloc"], 1):
        assert mebibytes(counted, f"by {name} ") == (size, size)
    assert mebibytes(counted, "before realloc") == (7, 0)
    assert mebibytes(counted, "by realloc ") == (8, 8)  # a realloc that fails leaves it live
    assert mebibytes(counted, "by reallocarray") == (9, 0)
    small = marked(counted, "a small one")
    assert (small["leaked_bytes"], small["leaked_error_bytes"]) == (100, 0)


def test_mappings_are_followed_through_cuts_and_moves(counted):
    for marker, amounts in {"with a hole": (8, 5), "underneath": (6, 3), "on top": (2, 2),
                            "before mremap": (4, 1), "by mremap": (10, 10),
                            "by mprotect": (7, 7)}.items():
        assert mebibytes(counted, marker) == amounts
    assert counted["totals"][0]["mapped_bytes"] == 37 * MIB


def test_many_mappings_are_freed_in_any_order(ways, bench):
    bench.profile("--heap", ways, "many")
    assert mebibytes(bench.report("--heap"), "one of many") == (3000 / 16, 1000 / 16)


def test_reservations_are_set_apart(counted):
    for marker, size in ("no access", 1024), ("no backing", 512):
        assert mebibytes(counted, marker) == (0, 0)
        assert marked(counted, marker)["reserved_bytes"] == size * MIB
    assert counted["totals"][0]["max_peak_bytes"] < 58 * MIB


def test_lines_that_take_turns_get_their_shares(counted):
    for marker, size in ("the first of a pair", 64), ("the second of a pair", 192):
        found, truth = marked(counted, marker), 400000 * size
        error = found["allocated_error_bytes"]
        assert abs(found["allocated_bytes"] - truth) < 6 * error
        # Strata start at 1 KiB, and these 102 MB are too few for any of over 128 KiB.
        assert math.sqrt(truth * 512) < error < 1.2 * math.sqrt(truth * 131072)


def test_short_lived_samples_do_not_raise_the_peak(ways, bench):
    bench.profile("--heap", ways, "transient")
    # A sample of weight w raises it only if w > 3 sqrt(w (w - size)), so if w < 9/8 size.
    assert 4 * MIB < row(bench.report("--heap-ranks"))["peak_bytes"] < 4 * MIB + 300000


def test_children_leave_their_parents_figures_alone(ways, bench):
    bench.profile("--heap", "sh", "-c", f"{ways} forks; true")
    report = bench.report("--heap")
    assert mebibytes(report, "the parent's") == (30, 30)
    assert marked(report, "the parent's")["peak_bytes"] == 30 * MIB
    assert mebibytes(report, "a child's") == (20, 10)  # half of them exec
    assert marked(report, "a child's")["peak_bytes"] == 0
    assert 30 * MIB <= report["totals"][0]["max_peak_bytes"] < 32 * MIB


def test_what_an_exec_wipes_out_is_no_leak(ways, bench):
    bench.profile("--heap", ways, "replaced")
    wiped = marked(bench.report("--heap"), "wiped out")
    assert (wiped["peak_bytes"], wiped["leaked_bytes"], wiped["held_bytes"]) == (12 * MIB, 0, None)


def test_many_lost_blocks_are_a_leak_and_one_array_is_not(ways, bench):
    bench.profile("--heap", ways, "leaks")
    leak = row(bench.report("--top", 0), kind="heap_leak")
    assert leak["line"] == line_of(SOURCE, "again and again") and "200 MiB" in leak["finding"]


def test_the_probes_time_has_one_name_and_counts_as_overhead(ways, bench):
    bench.profile("--heap", ways, "busy")
    report = bench.report("--functions", "--top", 0)
    probe = row(report, module="librankprof-heap.so")
    assert probe["function"] == "[rankprof heap probe]"
    overhead = report["quality"]["overhead"]
    assert 0 < overhead["io_heap_s"] <= min(probe["self_s"] + 1e-6, overhead["total_s"])


def test_a_rough_figure_is_marked(ways, bench):
    bench.profile("--heap", ways, "rare")
    rows = bench.report("--heap", "--top", 0)["rows"]
    text = bench.text("--heap", "--top", 0).stdout
    rough = [r for r in rows if r["allocated_error_bytes"] > r["allocated_bytes"] / 4]
    assert [r["line"] for r in rough] == [line_of(SOURCE, "too few to tell")]
    [line] = [line for line in text.splitlines() if "B?" in line]
    assert f"{SOURCE}:{rough[0]['line']})" in line and "? rough" in text


def test_the_heap_over_time_and_a_window_of_it(ways, bench):
    said = measured(bench.profile("--heap", ways, "steps").stdout)
    steps = bench.report("--memory")["rows"]
    assert all(r["ranks"] == 1 for r in steps)
    heaps = [round(r["max_heap_bytes"] / MIB) for r in steps if r["max_heap_bytes"]]
    assert max(heaps) == 64 and heaps[-1] in (8, 64) and set(heaps) <= {0, 8, 64}
    whole = row(bench.report("--heap-ranks"))
    assert whole["leaked_bytes"] == 8 * MIB  # it ends by _exit
    late_s = whole["peak_s"] + said["fallen_s"] + 0.075
    late = row(bench.report("--heap-ranks", "--time", f"{late_s}:"))
    assert (late["peak_bytes"], late["allocated_bytes"]) == (8 * MIB, None)
    early = bench.report("--heap", "--time", f":{whole['peak_s'] + 0.01}")
    assert (row(early)["peak_bytes"], row(early)["leaked_bytes"]) == (64 * MIB, None)


def await_report(bench, is_ready):
    deadline = time.monotonic() + 60
    while not is_ready(bench.report("--heap", "--no-cache")):
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize("whole_group", [False, True])
def test_a_killed_job_shows_what_held_its_memory(ways, bench, whole_group):
    job = bench.start(PROF_RUN, "--heap", ways, "hold", stdin=subprocess.PIPE)
    with job:
        pid = int(await_value(job, "pid"))
        if whole_group:
            await_report(bench, lambda report: sum(r["held_bytes"] for r in report["rows"])
                         >= 136 * MIB)
            os.killpg(job.pid, signal.SIGKILL)
        else:
            await_report(bench, lambda report: any(
                r["untouched_bytes"] == 0 and r["held_bytes"] == 40 * MIB for r in report["rows"]))
            os.kill(pid, signal.SIGKILL)
        job.wait()
    report = bench.report("--heap")
    hoard = marked(report, "the hoard")
    assert (hoard["held_bytes"], hoard["peak_bytes"]) == (40 * MIB, 40 * MIB)
    assert hoard["leaked_bytes"] is None
    if not whole_group:
        assert marked(report, "never touched")["untouched_bytes"] >= 80 * MIB  # less huge pages
        first = bench.report()["rows"][0]
        assert (first["kind"], first["line"]) == ("heap_at_end", line_of(SOURCE, "the hoard"))


def test_a_refused_allocation_leads_the_summary(ways, bench):
    bench.profile("--heap", ways, "refused", status=1)
    first = bench.report()["rows"][0]
    assert (first["kind"], first["line"]) == ("heap_at_end", line_of(SOURCE, "/* the refusal"))
    assert first["cause_line"] == line_of(SOURCE, "before the refusal")
    assert marked(bench.report("--heap"), "before the refusal")["leaked_bytes"] is None


@pytest.mark.parametrize("where", ["program", "plug-in", "jemalloc"])
def test_a_failing_new_calls_its_handler_and_throws(bench, where):
    source = "heap_throw.cpp"
    command = [bench.build(source)]
    if where == "plug-in":
        command = [bench.build("heap_host.c", "-ldl"),
                   bench.build(source, "-shared", "-fPIC", output="plugin.so"), "fail_to_allocate"]
    settings = {"LD_PRELOAD": "libjemalloc.so.2"} if where == "jemalloc" else {}
    if settings and "cannot be preloaded" in bench.run("true", env=settings).stderr:
        pytest.skip("jemalloc is not installed")
    assert bench.profile("--heap", *command, env=settings).stdout == "handled 2\n"
    assert marked(bench.report("--heap"), "after the failure", source)["allocated_bytes"] == 3 * MIB


def test_an_asan_build_runs_and_is_counted(bench):
    program = bench.build("heap_known.c", "-pthread", "-fsanitize=address", "-O0")
    bench.profile("--heap", program, env={"ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=1"})
    assert marked(bench.report("--heap"), "the grid", "heap_known.c")["peak_bytes"] == 48 * MIB


@pytest.mark.parametrize("flag, words", [("heap_own_malloc.c", "ahead of the probe"),
                                         ("-static", "link it dynamically")])
def test_an_allocator_out_of_reach_is_not_a_heap_of_nothing(bench, flag, words):
    program = bench.build(SOURCE, "-pthread", flag if flag[0] == "-" else PROGRAMS / flag)
    bench.profile("--heap", program, "steps")
    report = bench.report("--heap")
    assert not report["rows"] and not report["totals"]
    assert any(words in warning for warning in report["quality"]["warnings"])


def test_a_run_without_the_flag_says_which_flag(bench):
    bench.profile("sleep", "0.02")
    done = bench.text("--heap")
    assert "prof-run --heap" in done.stdout + done.stderr
    assert all(r["max_heap_bytes"] is None for r in bench.report("--memory")["rows"])


def test_a_pause_hides_nothing_from_the_peak_and_a_region_has_its_blocks(bench):
    source = "heap_regions.c"
    bench.profile("--heap", bench.build(source, f"-I{Path(PROF_RUN).parents[1]}/include"))
    report = bench.report("--heap")
    paused = marked(report, "while paused", source)
    assert (paused["peak_bytes"], paused["allocated_bytes"]) == (20 * MIB, 0)
    assert report["totals"][0]["max_peak_bytes"] // MIB == 28
    region = bench.report("--heap", "--region", "solve")
    assert row(region) == marked(region, "in the region", source)
    assert (row(region)["leaked_bytes"], region["totals"][0]["max_peak_bytes"]) == (3 * MIB, None)
