"""--html: what goes into the page, and how it is written. test/page has the page at work."""
import errno
import json
import os
import re
import resource
import shutil

import pytest

from harness import PROGRAMS, Bench, line_of, mpirun

HOSTILE = "</script><!-- \u2028 \u00e9"
VIEWS = {"summary": [], "efficiency": ["--efficiency"], "functions": ["--functions"],
         "lines": ["--lines"], "loops": ["--loops"], "mpi": ["--mpi"], "waits": ["--waits"],
         "mpi_sites": ["--mpi-sites"], "mpi_sizes": ["--mpi-sizes"], "openmp": ["--openmp"]}


def data_in(bench):
    text = (bench.folder / "page.html").read_bytes().decode()
    [data] = re.findall(r'<script type="application/json"[^>]*>([^<]*)</script>', text)
    return json.loads(data)


def page_data(bench, *options):
    """The data in the page that the options give, and what the command printed."""
    done = bench.text("--html", "page.html", *options)
    return data_in(bench), done


def source_of(data):
    [file] = [file for file in data["files"] if file["path"].endswith("phases.c")]
    return file, {number: text for stretch in file["stretches"]
                  for number, text in enumerate(stretch["lines"], stretch["first"])}


def assert_same_rows(table, report):
    assert len(table["rows"]) == len(report["rows"]) and table["rows_cut"] == 0
    # Sums in another order can turn a tie.
    for key in report["rows"][0] if report["rows"] else ():
        ours, theirs = ([row[key] for row in rows] for rows in (table["rows"], report["rows"]))
        if any(isinstance(value, list) for value in theirs):
            ours = [row[key + "_count"] for row in table["rows"]]
            theirs = [value if value is None else len(value) for value in theirs]
        if any(isinstance(value, float) for value in theirs):
            assert sum(filter(None, ours)) == pytest.approx(sum(filter(None, theirs))), key
        else:
            assert sorted(map(repr, ours)) == sorted(map(repr, theirs)), key


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Two ranks, built in a folder named '<' from a source that tries to end a script."""
    bench = Bench(tmp_path_factory.mktemp("html"))
    source = bench.folder / "<" / "script>phases.c"
    source.parent.mkdir()
    text = (PROGRAMS / "page_phases.c").read_bytes()
    source.write_bytes(text.replace(b"the cause", HOSTILE.encode() + b"\xff"))
    program = bench.build(source, "-fopenmp", f"-I{PROGRAMS}", compiler="mpicc.mpich",
                          output="phases")
    bench.profile("-F", 1000, program, launcher=mpirun("mpich", 2),
                  env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    bench.source = source
    return bench


@pytest.fixture
def copied(recorded, bench):
    shutil.copytree(recorded.folder / "prof.out", bench.folder / "prof.out", symlinks=True)
    return bench


def test_the_tables_are_the_json_views(recorded):
    data, done = page_data(recorded)
    for name, options in VIEWS.items():
        report = recorded.report(*options)
        assert report["rows"], name
        assert_same_rows(data["tables"][name], report)
    assert report["run"].items() <= data["run"].items()
    assert data["quality"]["samples"] == report["quality"]["samples"]
    assert data["matrix"]["totals"] == recorded.report("--mpi-matrix")["totals"]
    peak = max(row["max_rss_bytes"] for row in recorded.report("--memory")["rows"])
    assert max(filter(None, data["memory"]["resident"]["max"])) == peak
    assert re.fullmatch(r"Wrote page.html \(\d+ KiB\): 2 ranks of \S+, "
                        r"with \d+ lines of \d source files?\n", done.stdout)


def test_what_was_not_recorded_is_null_and_draws_no_warning(recorded):
    data, done = page_data(recorded)
    for name in "io", "io_sites", "heap", "heap_ranks", "regions":
        assert not data["tables"][name]["rows"] and not data["tables"][name]["sections"]
    assert not re.search("--io|--heap|rankprof_begin", done.stderr)
    assert {lane["parts"]["io"] for lane in data["lanes"]} == {None}
    assert set(data["memory"]["heap"]["max"]) == {None}


def test_one_ranks_waits_are_still_traced_to_the_other(recorded):
    data, _ = page_data(recorded, "--rank", 1)
    assert data["run"]["ranks"] == 1 and [group["first"] for group in data["groups"]] == [1]
    assert_same_rows(data["tables"]["waits"], recorded.report("--waits", "--rank", 1))
    assert_same_rows(data["tables"]["efficiency"], recorded.report("--efficiency", "--rank", 1))
    assert line_of("page_phases.c", "the cause") in source_of(data)[1]


def test_source_stays_text_and_has_whole_functions(recorded):
    file, lines = source_of(page_data(recorded)[0])
    assert file["path"].endswith("</script>phases.c") and file["state"] == "ok"
    assert HOSTILE + "\ufffd" in lines[line_of("page_phases.c", "the cause")]
    main = line_of("page_phases.c", "int main"), line_of("page_phases.c", "MPI_Finalize") + 1
    assert set(range(main[0], main[1] + 1)) <= lines.keys()


def test_changed_or_missing_source_is_flagged_and_left_out(recorded, bench):
    shutil.copy(recorded.source, bench.folder)
    before = recorded.source.stat()
    hidden = recorded.source.with_name("hidden")
    try:
        os.utime(recorded.source)
        data, done = page_data(recorded)
        assert source_of(data)[0]["state"] == "changed" and not source_of(data)[1]
        assert "changed since the build" in done.stderr
        assert "apply_boundary(void)" not in (recorded.folder / "page.html").read_text()

        recorded.source.rename(hidden)
        assert source_of(page_data(recorded)[0])[0]["state"] == "missing"
        file, lines = source_of(page_data(recorded, "--source-dir", bench.folder)[0])
        assert file["state"] == "newer" and lines
    finally:
        if hidden.exists():
            hidden.rename(recorded.source)
        os.utime(recorded.source, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_pack_gives_the_same_numbers_and_is_never_replaced(copied):
    copied.text("--pack", "run.pack")
    packed = (copied.folder / "run.pack").read_bytes()
    data, from_pack = page_data(copied)[0], page_data(copied, "run.pack")[0]
    for key in "cells", "lanes", "matrix", "memory":
        assert from_pack[key] == data[key]
    assert line_of("page_phases.c", "the cause") in source_of(from_pack)[1]
    assert "is a packed profile" in copied.text("--html", "run.pack", status=1).stderr
    assert (copied.folder / "run.pack").read_bytes() == packed


def test_without_objdump_only_the_loops_are_missing(recorded):
    done = recorded.text("--html", "page.html", env={"PATH": str(recorded.folder)})
    data = data_in(recorded)
    assert "objdump" in done.stderr and "objdump" in " ".join(data["quality"]["warnings"])
    assert data["tables"]["lines"]["rows"] and not data["tables"]["loops"]["rows"]


def test_a_partial_launch_says_so(copied):
    [rank] = copied.folder.glob("prof.out/*/rank-00000.prof")
    rank.write_bytes(rank.read_bytes()[:50])
    data, done = page_data(copied)
    assert data["quality"]["partial"] and "unreadable" in done.stderr
    assert {data["groups"][lane["group"]]["first"] for lane in data["lanes"]} == {1}


def test_without_samples_unknown_parts_are_null(bench):
    bench.profile("true", launcher=[bench.build("refuse.c"), "perf_event_open", errno.EACCES])
    [lane] = page_data(bench)[0]["lanes"]
    assert not lane["sampled"] and lane["samples"] == 0
    assert lane["parts"]["mpi"] is None and lane["parts"]["openmp"] is None


def test_only_a_page_is_replaced_and_only_by_a_whole_one(copied):
    [rank] = copied.folder.glob("prof.out/*/rank-00000.prof")
    (copied.folder / "notes.txt").write_text("mine")
    for path, words in ((rank, "not a web page"), ("notes.txt", "not a web page"),
                        (rank.with_name("rank-00002.prof"), "named like a rank file"),
                        ("prof.out", "is a folder"), ("no/page.html", "make its folder")):
        assert words in copied.text("--html", path, status=1).stderr

    (copied.folder / "page.html").write_text("<!doctype html>old")
    done = copied.text("--html", "page.html", status=1,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert "cannot write page.html" in done.stderr
    assert (copied.folder / "page.html").read_text() == "<!doctype html>old"
    assert sorted(os.listdir(copied.folder)) == ["notes.txt", "page.html", "prof.out"]
