"""--io on single processes: the counts are strace's, at the lines that the programs mark."""
import os
import re
import signal
import statistics
import subprocess
import time
from pathlib import Path

import pytest

from harness import PROF_RUN, Bench, await_value, line_of, measured, row
from strace_io import reported, strace, traced

PARTS = ("compute_s", "mpi_s", "openmp_s", "io_s", "kernel_s", "blocked_s", "runqueue_s")
BUILDS = {
    "c": ("io_known.c", "-O1", "-pthread"),
    "fortified": ("io_known.c", "-pthread", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64", "-g0"),
    "c++": ("io_known.cpp", "-O1", "-pthread"),
    "fortran": ("io_known.f90", "-O0"),
}


class Recording:
    def __init__(self, folder, source, *flags):
        self.bench, self.source = Bench(folder), source
        self.program = self.bench.build(source, *flags)
        self.bench.profile("--io", self.program)
        self.files = self.bench.report("--io")
        self.sites = self.bench.report("--io-sites")

    def file(self, name, report=None):
        return row(report or self.files, path=str(self.bench.folder.resolve() / name))

    def site(self, marker, operation):
        return row(self.sites, line=line_of(self.source, marker), operation=operation)


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return {name: Recording(tmp_path_factory.mktemp("io"), *build)
            for name, build in BUILDS.items()}


@pytest.fixture
def known(recordings):
    return recordings["c"]


@pytest.mark.parametrize("build", BUILDS)
def test_bytes_and_calls_are_those_that_strace_sees(bench, recordings, build):
    recording = recordings[build]
    bench.run(*strace(), recording.program)
    expected = traced(bench.folder)
    assert len(expected) >= 2
    assert reported(recording.bench.folder, recording.files) == expected
    for key in ("bytes_read", "bytes_written", "time_s"):
        assert sum(r[key] for r in recording.sites["rows"]) == pytest.approx(
            row({"rows": recording.files["totals"]}, owner="program")[key], rel=1e-9, abs=1e-4)


def test_sizes_have_their_spread_and_other_calls_are_apart(known):
    sizes = range(100, 10001, 100)
    site = known.site("rising sizes", "write")
    assert (site["calls"], site["bytes"], site["function"]) == (100, sum(sizes), "sizes")
    assert (site["min_bytes"], site["max_bytes"], site["small_calls"]) == (100, 10000, 40)
    assert site["mean_bytes"] == pytest.approx(statistics.mean(sizes))
    assert site["stddev_bytes"] == pytest.approx(statistics.pstdev(sizes))
    syncs = known.site("two syncs", "sync")
    assert (syncs["calls"], syncs["bytes"], syncs["mean_bytes"]) == (2, None, None)
    file = known.file("sizes")
    assert [file[key] for key in ("calls", "opens", "stats", "syncs")] == [102, 2, 4, 2]
    assert file["failed"] == 1
    assert (file["write_min_bytes"], file["read_max_bytes"], file["min_bytes"]) == (100, 9, 9)
    assert known.site("/* fails */", "write")["min_bytes"] is None


def test_buffered_io_is_charged_to_the_line_that_reached_the_kernel(recordings, known):
    size = (known.bench.folder / "text").stat().st_size
    assert known.site("drains the buffer", "read")["bytes"] == size
    text = sum(len(f"{i}\n") for i in range(20000))
    filling = known.site("fills the buffer", "write")
    assert filling["bytes"] == text - text % filling["max_bytes"]
    for language in ("c++", "fortran"):
        recording = recordings[language]
        assert recording.site("each one a call", "write")["calls"] in (300, 600)
        assert recording.site("reads it back", "read")["bytes"] > 100000


def test_a_line_names_a_file_only_if_that_has_most_of_its_time(known):
    site = row(known.sites, function="create", operation="open")
    assert site["several_paths"]
    assert site["path"] == "[several files]" or (
        row(known.files, path=site["path"])["open_s"] >= site["time_s"] / 2 - 1e-5)


def test_people_get_the_rows_that_matter(known):
    least_s = known.files["totals"][0]["time_s"] / 100
    times = [r["time_s"] for r in known.sites["rows"]]
    cut = re.search(r"(\d+) more rows", known.bench.text("--io-sites").stdout)
    shown = len(times) - int(cut[1])
    assert shown == 10 or times[shown - 1] >= least_s - 1e-5
    assert shown == 40 or times[shown] <= least_s + 1e-5


def test_without_lines_the_site_is_the_programs_function(recordings):
    sites = recordings["fortified"].sites
    site = row(sites, function="in_thread", operation="write")
    assert (site["calls"], site["line"], site["module"]) == (2000, None, "io_known")
    assert {r["module"] for r in sites["rows"] if r["operation"] == "read"} == {"io_known"}


def test_what_is_no_file_is_left_out_or_named_as_such(known):
    folder = str(known.bench.folder.resolve())
    others = {r["path"]: r for r in known.files["rows"] if not r["path"].startswith(folder)}
    assert set(others) == {"[stdout]", "[not found]", "[unknown file]"}
    assert others["[stdout]"]["bytes_written"] == len("done\n")
    assert others["[not found]"]["opens"] == others["[not found]"]["failed"] == 1
    assert known.file("folder/first")["maps"] == 1
    assert re.search("mapped files .* not observed", known.bench.text("--io").stdout)


def test_threads_are_told_apart(known):
    threads = known.bench.report("--threads")["rows"]
    team = [t["thread"] for t in threads if t["pid"] == threads[0]["pid"] != t["tid"]]
    assert known.site("by each thread", "write")["calls"] == 2000
    # A thread that ended before it was found counts as its process's first.
    calls = [sum(r["calls"] for r in known.bench.report("--io", "--thread", number)["rows"]
                 if r["path"].endswith("/threads")) for number in [0, *team]]
    assert sum(calls) == 2000 and set(calls[1:]) <= {0, 500}


def test_a_pack_answers_alike(known):
    known.bench.text("--pack", "io.pack")
    for view, report in (("--io", known.files), ("--io-sites", known.sites)):
        assert known.bench.report(view, "io.pack")["rows"] == report["rows"]


def build_limits(bench, *flags):
    include = Path(PROF_RUN).resolve().parent.parent / "include"
    return bench.build("io_limits.c", "-O1", "-pthread", f"-I{include}", *flags)


@pytest.fixture(scope="module")
def limits(tmp_path_factory):
    return build_limits(Bench(tmp_path_factory.mktemp("limits")))


def written(report):
    return {os.path.basename(r["path"]): r["bytes_written"] for r in report["rows"]}


def test_regions_filter_and_pauses_leave_out(bench, limits):
    bench.profile("--io", limits, "regions")
    assert written(bench.report("--io")) == {"outside": 3, "inside": 3, "across": 2}
    assert written(bench.report("--io", "--region", "output")) == {"inside": 3}


def test_a_helper_that_waits_for_the_programs_output_does_no_io_meanwhile(bench, limits):
    bench.profile("--io", "sh", "-c", '("$0" plain; sleep 0.2; echo x) | tee log', limits)
    files = written(bench.report("--io"))
    assert files["log"] == 2 and "[stdin]" not in files


def test_signal_handlers_and_cancellation_do_no_harm(bench, limits):
    bench.profile("--io", limits, "disturb")
    assert written(bench.report("--io"))["handler"] == 100


def test_files_past_the_limit_are_counted_together(bench, limits):
    bench.profile("--io", limits, "many", 16400)
    report = bench.report("--io", "--sort", "bytes_written", "--top", 2)
    assert [r["bytes_written"] for r in report["rows"]] == [3 * 16, 3]
    assert report["rows"][0]["path"] == "[other files]"
    assert report["totals"][0]["bytes_written"] == 3 * 16400
    text = bench.text("--io")
    assert re.search(r" 16384 +step\.\*$", text.stdout, re.MULTILINE)
    assert len(text.stdout.splitlines()) < 20 and "first 16384" in text.stdout


def test_a_killed_job_keeps_its_counts_and_the_call_that_hung(bench, limits):
    with bench.start(PROF_RUN, "--io", limits, "hang") as job:
        await_value(job, "hanging")
        deadline = time.monotonic() + 30
        # An earlier checkpoint can have caught the call at its very start.
        while not re.search(r"\d s .* fifo$", bench.text("--io", status=None).stdout, re.MULTILINE):
            assert time.monotonic() < deadline
            time.sleep(0.2)
        os.killpg(job.pid, signal.SIGKILL)
    report = bench.report("--io")
    assert row(report, path=str(bench.folder.resolve() / "before"))["bytes_written"] == 3
    hung = row(bench.report("--io-sites"), line=line_of("io_limits.c", "/* hangs */"))
    assert (hung["under_way"], hung["path"]) == (1, str(bench.folder.resolve() / "fifo"))
    wall_s = row(bench.report("--ranks"))["wall_s"]
    assert 0 < hung["time_s"] <= wall_s + 1e-3
    # The call goes on across the start of this window.
    cut = row(bench.report("--io", "--time", f"{wall_s - hung['time_s'] / 2}:"), path=hung["path"])
    assert cut["time_s"] is cut["opens"] is None


def test_a_call_that_was_jumped_out_of_is_not_under_way(bench, limits):
    bench.profile("--io", limits, "jump")
    site = row(bench.report("--io-sites"), function="leave_by_jump")
    assert (site["under_way"], site["failed"], site["time_s"]) == (0, 1, 0)


def test_io_time_is_a_part_of_its_own(bench, limits):
    with bench.start(PROF_RUN, "--io", limits, "input", stdin=subprocess.PIPE) as job:
        await_value(job, "reading")
        time.sleep(0.3)
        own = measured(job.communicate("x")[0])
    files, main = bench.report("--io"), row(bench.report("--threads"), role="main")
    assert 0 < row(files, path="[stdin]")["time_s"] <= own["input_s"] * 1.01
    assert main["io_s"] == pytest.approx(sum(r["time_s"] for r in files["rows"]), abs=1e-4)
    assert sum(main[part] for part in PARTS) == pytest.approx(main["thread_s"], abs=1e-4)
    # The wait for the pipe and the computing are no I/O.
    assert main["thread_s"] - main["io_s"] > 0.3

    window = ("--time", f"{main['wall_s'] - 0.3}:")
    assert "early" not in written(bench.report("--io", *window))
    assert row(bench.report("--ranks", *window))["io_s"] is None
    assert row(bench.report("--io", "--time", f":{main['wall_s'] - 0.3}"),
               path=str(bench.folder.resolve() / "early"))["bytes_written"] == 3


def test_what_was_not_observed_is_said_and_never_zero(bench, limits):
    static = build_limits(bench, "-static")
    for command, reason in (([limits], "prof-run --io"), (["--io", static], "dynamically"),
                            (["--io", "sh", "-c", 'echo >log; "$0" "$1"', static], "dynamically")):
        bench.profile(*command, "plain")
        assert re.search("not observed: .*" + reason, bench.text("--io").stdout)
        report = bench.report("--io")
        assert report["rows"] == report["totals"] == []
        assert row(bench.report("--ranks"))["io_s"] is None


def test_a_comparison_does_not_take_the_probe_for_a_change(bench, limits):
    for options in ([], ["--io"]):
        bench.profile(*options, limits, "reopen")
    report = bench.report("--diff")
    assert not any(r["significant"] for r in report["rows"]
                   if "rankprof" in (r["module"] or "") or r["function"] == "syscall")
    assert "io" not in {r["kind"] for r in report["rows"]}
    assert "only the new launch was recorded with --io" in bench.text("--diff").stdout
