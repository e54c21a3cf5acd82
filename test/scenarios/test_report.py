"""prof-report's views, filters and formats, on one recording of two ranks."""
import csv
import fcntl
import io
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
from datetime import datetime, timezone

import pytest
from pytest import approx

from harness import PROF_REPORT, Bench, line_of, measured, mpirun, row

SOURCE = "report_hybrid.c"
PARTS = ["compute_s", "mpi_s", "openmp_s", "io_s", "kernel_s", "blocked_s", "runqueue_s"]
USAGE = ["rank", "host", "threads", "wall_s", "thread_s", "max_rss_bytes", *PARTS]
SHARES = ["share", "share_error"]
BRANCH = ["depth", "function", "self_s", "total_s", *SHARES]
VIEWS = {
    "": ["finding", "cost_s", "advice"],
    "--list": ["launch", "label", "started", "command", "ranks", "wall_s"],
    "--functions": ["function", "module", "self_s", "total_s", "cpu_s", "min_s", "mean_s", "max_s",
                    "max_rank", "events", *SHARES],
    "--lines": ["file", "line", "function", "self_s", "library_s", "time_s", "events", *SHARES],
    "--ranks": USAGE,
    "--threads": ["thread", "role", "pid", "tid", "name", "program", *USAGE],
    "--nodes": USAGE,
    "--tree": BRANCH,
    "--callers kernel": BRANCH,
    "--waits": ["kind", "wait_s", "call", "file", "line", "cause_function", "cause_ranks"],
    "--efficiency": ["metric", "value"],
    "--openmp": ["function", "file", "line", "calls", "time_s", "wait_s"],
    "--memory": ["from_s", "to_s", "rss_bytes", "max_rss_bytes"],
}
ESCAPE = re.compile("\033\\[[0-9;]*m")


def record(folder, mpi):
    bench = Bench(folder)
    program = bench.build(SOURCE, "-fopenmp", compiler="mpicc." + mpi)
    done = bench.profile_whole("-F", 2000, "--label", "first try", program, launcher=mpirun(mpi, 2),
                               env={"OMP_WAIT_POLICY": "passive"})
    bench.own = measured(done.stdout)
    return bench


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return record(tmp_path_factory.mktemp("job"), "openmpi")


@pytest.fixture
def copy(job, bench):
    """A copy of the profile to spoil, and its rank files."""
    shutil.copytree(job.folder / "prof.out", bench.folder / "prof.out")
    return sorted(bench.folder.glob("prof.out/*/rank-*.prof"))


def near(seconds):
    """The ledger parts user from kernel time by the kernel's tick."""
    return approx(seconds, rel=0.1, abs=0.03)


def on_terminal(bench, *arguments, columns=80, rows=24, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    env = {**os.environ, "NO_COLOR": "", "TERM": "xterm", "LC_ALL": "C.UTF-8", **env}
    with subprocess.Popen([PROF_REPORT, *arguments], cwd=bench.folder, env=env,
                          stdout=theirs) as process, open(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError):  # how a terminal says that its other end is closed
            while True:
                shown += screen.read(65536)
    assert process.returncode == 0
    return shown.decode()


@pytest.mark.parametrize("view", VIEWS)
def test_json_has_the_keys_and_csv_the_same_cells(job, view):
    report = job.report(*view.split())
    assert report["schema"] == 1 and report["rows"]
    table = list(csv.DictReader(io.StringIO(job.text("--format", "csv", *view.split()).stdout)))
    assert len(table) == len(report["rows"])
    for cells, values in zip(table, report["rows"]):
        assert set(VIEWS[view]) <= set(values)
        assert set(cells) == set(values) - {"events", "derived"}
        for key, cell in cells.items():
            if isinstance(values[key], bool):
                assert cell == str(values[key]).lower()
            elif isinstance(values[key], (int, float)):
                assert float(cell) == approx(values[key], abs=1e-6)
            elif isinstance(values[key], list):
                spans = [span.split("-") for span in cell.split(",") if span]
                assert [n for s in spans for n in range(int(s[0]), int(s[-1]) + 1)] == values[key]
            else:
                assert cell.removeprefix("'") == (values[key] or "")


def test_run_and_quality(job):
    report = job.report("--ranks")
    run, quality = report["run"], report["quality"]
    assert run["argv"] == [str(job.folder / "report_hybrid")]
    assert run["label"] == "first try"
    assert run["hosts"] == [os.uname().nodename]
    assert run["bindings"][0]["ranks"] == "0-1"
    assert run["environment"]["OMP_WAIT_POLICY"] == "passive"
    assert "-fopenmp" in run["compilers"][0]["flags"]
    age = datetime.now(timezone.utc) - datetime.fromisoformat(run["started"])
    assert 0 < age.total_seconds() < 600
    assert (quality["ranks_present"], quality["ranks_expected"]) == (2, 2)
    assert quality["partial"] is False
    assert quality["samples"] > 1000 and quality["complete_stacks"] > 0.95
    assert isinstance(quality["lost_samples"], int)


def test_every_view_adds_up_to_the_same_time(job):
    ranks = job.report("--ranks")["rows"]
    whole = approx(sum(rank["thread_s"] for rank in ranks), abs=1e-3)
    assert sum(rank[part] or 0 for rank in ranks for part in PARTS) == whole
    for view, key in [("--functions", "self_s"), ("--lines", "time_s"), ("--tree", "self_s"),
                      ("--nodes", "thread_s")]:
        assert sum(r[key] for r in job.report(view)["rows"]) == whole
    assert sum(job.stacks().values()) == whole
    for view in "--functions", "--lines":
        assert sum(r["share"] for r in job.report(view)["rows"]) == approx(1)


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_mpi_and_openmp_time_and_helpers(job, tmp_path, mpi):
    job = job if mpi == "openmpi" else record(tmp_path, mpi)
    first = job.report("--ranks")["rows"][0]
    assert first["threads"] == 2 and first["io_s"] is None
    assert first["compute_s"] == near(job.own["uneven0"] + 0.2)
    assert first["openmp_s"] > 0.35
    idle = row(job.report("--functions", "--rank", 0), function="[idle OpenMP workers]")
    assert idle["self_s"] > 0.35

    # A waiting rank polls, partly in system calls that an ordinary user cannot sample.
    wait = row(job.report("--lines", "--rank", 0), line=line_of(SOURCE, "the wait"))
    assert wait["library_s"] + first["kernel_s"] > 0.8 * job.own["barrier0"] - 0.03
    assert first["mpi_s"] >= wait["library_s"] - 1e-3
    roles = [thread["role"] for thread in job.report("--threads", "--rank", 0)["rows"]]
    assert [role for role in roles if role != "MPI helper"] == ["main", "worker"]


def test_spread_across_ranks_and_per_rank(job):
    kernel = row(job.report("--functions"), function="kernel")
    each = job.report("--functions", "--per-rank")
    for rank, key in enumerate(["min_s", "max_s"]):
        assert kernel[key] == near(job.own[f"uneven{rank}"] + 0.2)
        assert row(each, function="kernel", rank=rank)["self_s"] == approx(kernel[key])
    assert kernel["max_rank"] == 1
    table = job.text("--functions", "--per-rank", "--top", 1, "--format", "csv").stdout
    assert [cells["rank"] for cells in csv.DictReader(io.StringIO(table))] == ["0", "1"]
    assert re.findall(r"^Rank (\d)", job.text("--lines", "--per-rank").stdout, re.M) == ["0", "1"]
    assert {path[0] for path in job.stacks("--per-rank")} == {"rank 0", "rank 1"}


@pytest.mark.parametrize("target", ["kernel", f"{SOURCE}:{line_of(SOURCE, 'the hot line')}"])
def test_callers(job, target):
    report = job.report("--callers", target, "--rank", 1, "--thread", 0)
    assert [(r["depth"], r["function"]) for r in report["rows"][:3]] == [
        (0, "kernel"), (1, "uneven"), (2, "main")]
    assert report["rows"][1]["total_s"] == near(job.own["uneven1"])
    assert row(report, depth=1, function="team [OpenMP region]")["total_s"] == near(0.1)


def test_windows_add_up(job):
    whole = job.report("--ranks")["rows"][1]
    halves = [job.report("--ranks", "--time", half)["rows"][1] for half in (":0.6", "0.6:")]
    for key in "wall_s", "thread_s":
        assert sum(half[key] for half in halves) == approx(whole[key], abs=0.01)
    assert 0.4 < halves[0]["wall_s"] <= 0.6 + 1e-6


def test_top_and_sort(job):
    rows = job.report("--functions", "--sort", "total")["rows"]
    totals = [r["total_s"] for r in rows]
    assert totals == sorted(totals, reverse=True)
    assert job.report("--functions", "--sort", "total_s", "--top", 3)["rows"] == rows[:3]
    assert f"{len(rows) - 3} more rows" in job.text("--functions", "--top", 3).stdout
    assert "more rows" not in job.text("--functions", "--top", 0).stdout
    assert job.report("--ranks", "--sort", "compute")["rows"][0]["rank"] == 1


def test_user_code(job):
    report = job.report("--lines", "--user-code", "/nowhere")
    assert {r["file"] for r in report["rows"]} == {None}
    assert any("--user-code" in warning for warning in report["quality"]["warnings"])


def test_ways_to_name_the_profile(job):
    [launch] = job.report("--list")["rows"]
    assert (launch["label"], launch["ranks"]) == ("first try", 2)
    for name in "prof.out", launch["path"], "first try", "prof.out/first try":
        assert job.report("--ranks", name)["run"]["launch"] == launch["launch"]


def test_output_file(job, tmp_path):
    file = tmp_path / "stacks"
    assert job.text("--export", "folded", "-o", file).stdout == ""
    job.text("--export", "folded", "-o", file, "nowhere", status=1)
    assert file.read_text() == job.text("--export", "folded").stdout
    assert "No space left" in job.text("--functions", "-o", "/dev/full", status=1).stderr


def test_the_summary_is_one_screen(job):
    for text in job.text().stdout, ESCAPE.sub("", on_terminal(job)):
        lines = text.splitlines()
        assert len(lines) < 24 and max(map(len, lines)) <= 80
        for words in "compute", "MPI", "min", "max", "kernel", "BURN(seconds);", "samples":
            assert words in text
        assert "[idle OpenMP workers]" not in text  # the parts above the functions have that


@pytest.mark.parametrize("columns", [60, 80, 132])
def test_tables_fit_the_terminal(job, columns):
    for view in VIEWS:
        if columns < 80 and view in ("--ranks", "--threads", "--nodes"):
            continue  # their numbers alone need more
        shown = ESCAPE.sub("", on_terminal(job, *view.split(), columns=columns))
        assert max(map(len, shown.splitlines())) <= columns, shown


def test_no_line_ends_in_a_space(job):
    for view in VIEWS:
        assert not re.search(r" \r?$", job.text(*view.split()).stdout, re.MULTILINE)


def test_a_narrow_list_keeps_the_name_to_type(bench):
    bench.profile("true", "a long command line " * 5)
    [launch] = bench.report("--list")["rows"]
    assert launch["launch"] in on_terminal(bench, "--list", columns=76)


def test_bars_and_colour_are_for_terminals(job):
    shown = on_terminal(job, "--functions")
    assert "\033[" in shown and "█" in shown
    shown = on_terminal(job, "--functions", NO_COLOR="1")
    assert "\033" not in shown and "█" in shown
    shown = on_terminal(job, "--functions", LC_ALL="C", TERM="dumb")
    assert "\033" not in shown and shown.isascii() and " # " in shown.replace("##", "# ")
    piped = job.text("--functions", env={"LC_ALL": "C.UTF-8"}).stdout
    assert "\033" not in piped and piped.isascii()


@pytest.mark.parametrize("arguments, status, words", [
    ("--ranks 0", 2, "use --rank 0"),
    ("--threads=1-3", 2, "use --thread 1-3"),
    ("--rank", 2, "use --ranks"),
    ("--rank prof.out", 2, "use --ranks"),
    ("--fuctions", 2, "did you mean --functions"),
    ("--line", 2, "did you mean --lines"),
    ("--json", 2, "--format json"),
    ("--zzz", 2, "unknown option --zzz"),
    ("--lines --tree", 2, "one at a time"),
    ("--format xml", 2, "table, csv or json"),
    ("--export gprof", 2, "'gprof' is not"),
    ("--functions --sort speed", 2, "self_s"),
    ("--top many", 2, "not a number"),
    ("--time 5", 2, "FROM:TO"),
    ("--callers", 2, "needs a value"),
    ("--source-dir nowhere", 2, "No such file"),
    ("a b", 2, "two profiles"),
    ("--rank 5", 1, "has ranks 0-1"),
    ("--thread 99", 1, "--threads"),
    ("--time 9000:", 1, "the run lasted"),
    ("--callers Uneven", 1, "did you mean 'uneven'"),
    ("nowhere", 1, "no folder or label 'nowhere'"),
    ("prof.out/modules", 1, "not a profile"),
    ("report_hybrid", 1, "is a file"),
])
def test_one_clear_message(job, arguments, status, words):
    done = job.text(*arguments.split(), status=status)
    [message] = done.stderr.splitlines()
    assert message.startswith("prof-report: ") and words in message
    assert done.stdout == ""


def test_a_folder_named_0_does_not_hide_the_hint(bench):
    (bench.folder / "0").mkdir()
    assert "use --rank 0" in bench.text("--ranks", 0, status=2).stderr


def test_help_and_version_need_no_profile(bench):
    assert "prof-run PROGRAM" in bench.text(status=1).stderr
    assert re.fullmatch(r"prof-report \(rankprof\) \d+\.\d+\.\d+\n", bench.text("--version").stdout)
    text = bench.text("--help").stdout
    assert all(view.split(" ")[0] in text for view in VIEWS)
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("spoil, words", [
    (lambda file: os.truncate(file, file.stat().st_size // 2), "cut short"),
    (lambda file: os.truncate(file, 0), "empty"),
    (lambda file: file.unlink(), "missing"),
], ids=["truncated", "empty", "missing"])
def test_the_other_ranks_are_reported(job, bench, copy, spoil, words):
    spoil(copy[0])
    report = bench.report("--functions")
    assert report["rows"] == job.report("--functions", "--rank", 1)["rows"]
    quality = report["quality"]
    assert (quality["ranks_present"], quality["ranks_expected"], quality["partial"]) == (1, 2, True)
    assert quality["warnings"][0].startswith("rank 0: ") and words in quality["warnings"][0]
    assert "warning: rank 0" in bench.text("--functions").stdout
    for arguments in ["--functions", "--format", "csv"], ["--export", "folded"]:
        done = bench.text(*arguments)
        assert words in done.stderr and "warning: " not in done.stdout
    assert len(bench.text().stdout.splitlines()) < 24
    assert bench.report("--list")["rows"][0]["state"] == "incomplete"


@pytest.mark.parametrize("at, words", [(0, "not a rankprof"), (9, "newer rankprof"),
                                       (-9, "damaged")])
def test_a_profile_that_cannot_be_read(bench, copy, at, words):
    for file in copy:
        content = bytearray(file.read_bytes())
        content[at] ^= 0x55
        file.write_bytes(content)
    done = bench.text("--functions", status=1)
    [message] = done.stderr.splitlines()
    assert words in message and done.stdout == ""
    assert bench.report("--list")["rows"][0]["state"] == "unreadable"


def test_a_program_that_only_sleeps(bench):
    bench.profile("sh", "-c", "sleep 0.5; true")
    [rank] = bench.report("--ranks")["rows"]
    assert rank["threads"] == 1
    assert rank["blocked_s"] + rank["runqueue_s"] > 0.45
    assert rank["thread_s"] <= rank["wall_s"] + 0.01
    assert "blocked" in bench.text().stdout
