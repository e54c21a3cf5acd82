"""OpenMP in a trace, as otf2-print shows it, against the program's known shape and --openmp."""
import os
import re
import shutil
import signal
import time
from collections import Counter, namedtuple

import pytest

from harness import PROF_RUN, await_value, line_of, measured, row
from planted import builder

SOURCE = "trace_openmp.c"
PASSIVE = {"OMP_WAIT_POLICY": "passive"}
EVENT = re.compile(
    r'CONTEXT_(ENTER|LEAVE) +(\d+) +(\d+) +Calling Context: "(?:!\$omp |omp_set_)([a-z ]+) @')
Span = namedtuple("Span", "thread kind depth entered left")

pytestmark = pytest.mark.skipif(not shutil.which("otf2-print"), reason="needs otf2-tools")
runtimes = pytest.mark.parametrize("runtime", ["libgomp", "libomp"])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return builder(tmp_path_factory, lambda bench, runtime: bench.build(
        SOURCE, "-fopenmp", compiler="gcc" if runtime == "libgomp" else "clang"))


def read_spans(bench):
    """The regions and waits, in seconds and in the order of their beginnings."""
    bench.text("--export", "otf2", "-o", "otf2")
    stacks, spans = {}, []
    for step, thread, ns, kind in EVENT.findall(bench.run("otf2-print", "otf2/traces.otf2").stdout):
        stack = stacks.setdefault(thread, [])
        if step == "ENTER":
            stack.append(int(ns) / 1e9)
        else:
            spans.append(Span(int(thread), kind, len(stack), stack.pop(), int(ns) / 1e9))
    assert not any(stacks.values())
    return sorted(spans, key=lambda span: span.entered)


def trace(bench, program, *arguments, options=(), **more):
    done = bench.profile("--trace", *options, program, *arguments, env=PASSIVE, **more)
    return measured(done.stdout), read_spans(bench)


def of(spans, kind, thread=None):
    return [span for span in spans if span.kind == kind and thread in (None, span.thread)]


def seconds(spans):
    return sum(span.left - span.entered for span in spans)


@runtimes
def test_regions_and_barriers_are_those_of_the_program_and_of_the_profile(bench, program, runtime):
    said, spans = trace(bench, program(runtime), "seesaw")
    assert Counter((span.thread, span.kind) for span in spans) == {
        (thread, kind): said["steps"]
        for thread in (0, 1) for kind in ("parallel", "barrier", "implicit barrier")}

    # The worker is told of no region's end, and of the last one not even later.
    for opened, joined in zip(of(spans, "parallel", 0), of(spans, "parallel", 1)):
        assert opened.entered < joined.entered < joined.left == opened.left
    for pair in zip(of(spans, "barrier", 0), of(spans, "barrier", 1)):
        assert max(span.entered for span in pair) <= min(span.left for span in pair)

    def work(thread):
        waits = of(spans, "barrier", thread) + of(spans, "implicit barrier", thread)
        return seconds(of(spans, "parallel", thread)) - seconds(waits)

    threads = bench.report("--threads")
    assert work(1) == pytest.approx(row(threads, thread=1)["openmp_work_s"], rel=0.002)
    assert said["worked_1"] <= work(1) * 1.002 and said["worked_0"] <= work(0) * 1.002
    region = row(bench.report("--openmp"), line=line_of(SOURCE, "the seesaw"))
    assert seconds(of(spans, "parallel", 0)) == pytest.approx(region["elapsed_s"], rel=0.002)
    waits = seconds(of(spans, "barrier") + of(spans, "implicit barrier"))
    assert region["wait_s"] * 0.998 <= waits <= (region["wait_s"] + region["overhead_s"]) * 1.002


@runtimes
def test_a_worker_that_later_teams_leave_out_still_ends_with_its_own(bench, program, runtime):
    _, spans = trace(bench, program(runtime), "teams", 12)
    regions = of(spans, "parallel")
    teams = [[span for span in regions if opened.entered <= span.entered < opened.left]
             for opened in of(spans, "parallel", 0)]
    assert [len(team) for team in teams] == [4, 3, 2, 1] * 3
    for opened, *workers in teams:
        # libgomp ends a worker that it needs no more, maybe only after further regions.
        assert all(worker.left <= opened.left for worker in workers)
        assert not workers or any(worker.left == opened.left for worker in workers)


@pytest.mark.parametrize("runtime, steps", [("libgomp", 150), ("libomp", 10)])
def test_nested_regions_are_all_there(bench, program, runtime, steps):
    """libgomp starts four threads a step, and so more than have a lane of their own."""
    _, spans = trace(bench, program(runtime), "nested", steps)
    regions = of(spans, "parallel")
    assert Counter(span.depth for span in regions) == {1: (2 + 4) * steps, 2: 2 * steps}
    assert len(of(spans, "implicit barrier")) == len(regions)


@runtimes
def test_only_a_lock_that_somebody_holds_is_waited_for(bench, program, runtime):
    said, spans = trace(bench, program(runtime), "locks")
    assert len(of(spans, "lock", 0)) < 100 * said["steps"]  # of 1,000 a step; some are interrupted
    waited = sum(each["wait_s"] for each in bench.report("--waits")["rows"]
                 if each["kind"] == "openmp_lock")
    assert seconds(of(spans, "lock", 1)) > 0.001 * said["steps"]
    assert seconds(of(spans, "lock")) == pytest.approx(waited, rel=0.05, abs=0.003)


@runtimes
def test_a_task_that_runs_in_a_barrier_is_no_waiting(bench, program, runtime):
    said, spans = trace(bench, program(runtime), "task")
    worked = seconds(of(spans, "parallel", 1)) - seconds(of(spans, "implicit barrier", 1))
    assert worked >= 0.998 * said["worked_1"] >= 0.0049 * said["steps"]
    assert 0 < len(of(spans, "taskwait", 0)) <= said["steps"]


def test_a_flood_loses_nothing_and_its_size_was_foreseen(bench, program):
    steps = 40000  # twice what a ring holds
    bench.profile(program("libgomp"), "flood", steps, env=PASSIVE)
    foreseen = bench.report()["quality"]["trace"]
    assert (foreseen["bytes"], foreseen["ranks"], foreseen["ending"]) == (None, 0, None)
    assert re.search(r"--trace\) would take about \d+ KiB\.", bench.text().stdout)

    _, spans = trace(bench, program("libgomp"), "flood", steps)
    assert Counter(span.thread for span in of(spans, "parallel")) == {0: steps, 1: steps // 100}
    [file] = bench.folder.glob("prof.out/*/*.trace")
    assert foreseen["estimated_bytes"] == pytest.approx(file.stat().st_size, rel=0.3)


def test_a_limited_trace_is_a_beginning(bench, program):
    steps = 40000
    _, spans = trace(bench, program("libgomp"), "flood", steps, options=["--trace-limit", "100K"])
    opened, joined = (of(spans, "parallel", thread) for thread in (0, 1))
    assert 1000 < len(opened) < steps
    # The threads need not end together. Every hundredth region has the worker.
    assert len(joined) > 10
    assert all(one.left == other.left for one, other in zip(opened[::100], joined))
    report = bench.report("--openmp")
    assert report["rows"][0]["calls"] == steps
    assert report["quality"]["trace"]["ending"] == "limited"
    assert re.search(r"Trace: \d+ KiB, limited\.\n(.*\n)*warning: .*--trace-limit",
                     bench.text().stdout)


def test_the_limit_leaves_no_wait_without_its_region(bench, program):
    _, spans = trace(bench, program("libgomp"), "lockstep", 10000, options=["--trace-limit", "64K"])
    assert len(of(spans, "parallel")) == 2
    assert 1000 < len(of(spans, "barrier")) < 2 * 10000
    assert all(span.depth == 2 for span in of(spans, "barrier"))


def expect_stuck(spans):
    assert Counter(span.thread for span in of(spans, "parallel")) == {0: 3, 1: 3}
    last = of(spans, "barrier", 1)[-1]
    assert len(of(spans, "barrier", 0)) == 2 and last.entered > of(spans, "parallel", 1)[-1].entered
    assert last.left == max(span.left for span in spans)


def test_a_crash_leaves_its_region_and_wait(bench, program):
    expect_stuck(trace(bench, program("libgomp"), "crash", 2, status=-signal.SIGKILL)[1])


def test_a_job_that_is_killed_with_its_recorder_does_too(bench, program):
    process = bench.start(PROF_RUN, "--trace", program("libgomp"), "hang", 2,
                          env={**os.environ, **PASSIVE})
    try:
        await_value(process, "stuck")
        [file] = bench.folder.glob("prof.out/*/*.trace")
        for _ in range(2):  # the first batch may have been under way
            size = file.stat().st_size
            while file.stat().st_size == size and process.poll() is None:
                time.sleep(0.02)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    expect_stuck(read_spans(bench))
    assert bench.report()["quality"]["trace"]["ending"] == "cut"


def test_the_filter_leaves_openmp_out_of_the_trace_only(bench, program):
    said, spans = trace(bench, program("libgomp"), "seesaw", 2, options=["--trace-filter", "mpi"])
    assert not spans
    assert bench.report("--openmp")["rows"][0]["calls"] == said["steps"]
