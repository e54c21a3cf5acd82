"""--annotate: a function's source and instructions, with time, loops and the compiler's remarks."""
import csv
import gzip
import io
import os
import platform
import re
import shutil
import time

import pytest

from harness import PROGRAMS, Bench, line_of, measured, row, tolerance

pytestmark = pytest.mark.shares_cores

KERNELS, SMALL, NAMES = "annotate_kernels.c", "annotate_small.c", "annotate_names.cpp"
RECORD = "-fsave-optimization-record"
RATE = 4000
# The same remarks as text, which is another path through each compiler.
AS_TEXT = {"gcc": ["-fopt-info-vec-optimized-missed"],
           "clang": ["-Rpass=loop-vectorize", "-Rpass-missed=loop-vectorize"]}
# For what does not depend on the compiler.
gcc_only = pytest.mark.parametrize("kernels", ["gcc"], indirect=True, scope="module")


def record(bench, program, *options):
    return bench.profile_whole("-F", RATE, *options, program)


def annotate(bench, function, *options):
    return bench.report("--annotate", function, *options)


def own_line(report, source, marker):
    return row(report, line=line_of(source, marker), depth=0)


def total(rows, *keys):
    return sum(each[key] for each in rows for key in keys)


def remarks(report):
    return {each["line"]: each["remarks"] for each in report["rows"] if each["remarks"]}


def said(report):
    return " ".join(report["quality"]["warnings"])


def skip_without_yaml(report):
    if "without libyaml" in said(report):
        pytest.skip("this build cannot read clang's records, and says so")


@pytest.fixture(scope="module", params=["gcc", "clang"])
def kernels(request, tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("kernels"))
    bench.compiler = request.param
    bench.told = bench.run(request.param, "-O3", "-g", "-fopenmp", RECORD, *AS_TEXT[request.param],
                           PROGRAMS / KERNELS, "-o", "kernels").stderr
    bench.own = measured(record(bench, "./kernels", "-e", "page-faults").stdout)
    bench.mixed = annotate(bench, "mixed")
    bench.functions = bench.report("--functions")
    return bench


def seconds_under(report, marker):
    """Of a line of the function, with all that was inlined there."""
    rows = report["rows"]
    start = rows.index(own_line(report, KERNELS, marker))
    end = next(i for i in range(start + 1, len(rows)) if rows[i]["depth"] == 0)
    return total(rows[start:end], "time_s")


def test_time_is_on_the_lines_that_spent_it(kernels):
    report, own = kernels.mixed, kernels.own
    call = own_line(report, KERNELS, "/* call */")
    found = {"own": seconds_under(report, "own work"), "callee": call["callee_s"],
             "first": seconds_under(report, "first copy"),
             "second": seconds_under(report, "second copy"),
             "library": seconds_under(report, "/* library */")}
    all_s = sum(own.values())
    for name, seconds in found.items():
        share = own[name] / all_s
        assert seconds / sum(found.values()) == pytest.approx(
            share, abs=tolerance(share, all_s * RATE / 4)), name
    assert call["time_s"] < call["callee_s"] / 4
    library = own_line(report, KERNELS, "/* library */")
    assert library["library_s"] > library["self_s"]
    assert library["events"]["page-faults"] > 0
    copies = [each for each in report["rows"] if each["function"] == "helper" and each["time_s"]]
    assert [each["depth"] for each in copies if "helper's work" in each["text"]] == [1, 1]


@gcc_only
def test_rows_are_the_source_as_it_is(kernels):
    text = (PROGRAMS / KERNELS).read_text().splitlines()
    first, last = line_of(KERNELS, "mixed's start"), line_of(KERNELS, "mixed's end")
    rows = [each for each in kernels.mixed["rows"] if each["depth"] == 0 and each["line"]]
    assert [(each["line"], each["text"]) for each in rows] == [
        (line, text[line - 1]) for line in range(first, last + 1)]
    shown = kernels.text("--annotate", "mixed", env={"COLUMNS": "80"}).stdout
    assert max(map(len, shown.splitlines())) <= 80
    assert "helper, inlined from" in shown and "        STAY;   /* tabs */" in shown


@gcc_only
def test_no_source_line_is_a_formula(kernels):
    shown = kernels.text("--annotate", "mixed", "--format", "csv").stdout
    cells = [each["text"] for each in csv.DictReader(io.StringIO(shown))]
    assert {cell.lstrip("' ")[0] for cell in cells if cell.startswith("'")} == set("=+-@")
    assert not [cell for cell in cells if re.match(r"\s*[-=+@]", cell)]


@gcc_only
def test_numbers_agree_with_the_other_views(kernels):
    rows = kernels.mixed["rows"]
    function = row(kernels.functions, function="mixed")
    assert total(rows, "time_s", "callee_s") == pytest.approx(function["total_s"], abs=1e-4)
    assert total([each for each in rows if each["depth"] == 0], "self_s") == pytest.approx(
        function["self_s"], abs=1e-4)
    lines = [each for each in kernels.report("--lines")["rows"] if each["function"] == "mixed"]
    assert len(lines) >= 2
    for line in lines:
        mine = row(kernels.mixed, file=line["file"], line=line["line"], depth=0)
        for key in ("self_s", "library_s", "time_s", "events"):
            assert mine[key] == pytest.approx(line[key], abs=1e-6)


@pytest.mark.parametrize("name", ["recurse", "team", "helper"])
def test_recursion_regions_and_inlined_copies_count_once(kernels, name):
    rows = annotate(kernels, name)["rows"]
    assert total(rows, "time_s", "callee_s") == pytest.approx(
        row(kernels.functions, function=name)["total_s"], abs=1e-4)
    # Not time_s, which has the barrier's wait for a thread without a CPU.
    hot = max(rows, key=lambda each: each["self_s"])["text"]
    assert {"recurse": "each level", "team": "in region", "helper": "helper's work"}[name] in hot
    assert [each for each in rows if each["depth"] == 0 and each["line"]][-1]["text"][0] == "}"


def test_instructions_are_objdumps_and_hold_the_time(kernels):
    for name, vector in (("vector", True), ("scalar", False)):
        rows = annotate(kernels, name, "--asm")["rows"]
        listed = kernels.run("objdump", "-d", "--no-show-raw-insn", "kernels").stdout
        theirs = dict(re.findall(r"^ +([0-9a-f]+):\t(\S+)", listed, re.MULTILINE))
        instructions = [each for each in rows if each["kind"] == "instruction"]
        assert all(each["text"].split()[0] == theirs[each["address"][2:]] for each in instructions)
        assert total(instructions, "time_s") == pytest.approx(
            row(kernels.functions, function=name)["self_s"], abs=1e-4)
        assert any(f"{name} loop" in each["text"] for each in rows if each["kind"] == "line")
        hot = max(instructions, key=lambda each: each["time_s"])
        assert hot["vector_bits"] == (128 if vector else 0)
        # A multiply and an add for each element; it loads two, or keeps one, and stores one.
        assert hot["flops_per_access"] == pytest.approx(4 / 3 if vector else 1, rel=0.5)


@gcc_only
def test_loops_are_marked_in_the_source(kernels):
    first = line_of(KERNELS, "scalar loop")
    report = annotate(kernels, f"{KERNELS}:{first}")
    assert [each["line"] for each in report["rows"] if each["loop"]] == [first, first + 1]
    assert re.search(r"loop, [\d.]+%: scalar, \d+ flops / \d+ accesses",
                     kernels.text("--annotate", "scalar").stdout)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="where samples land is known for x86")
def test_skid_is_flagged_after_a_divide_only(kernels):
    slow, after = line_of(KERNELS, "/* slow */"), line_of(KERNELS, "after slow")
    report = annotate(kernels, "divide")
    hot = max(report["rows"], key=lambda each: each["time_s"])
    if hot["line"] == slow:
        pytest.skip("the instruction after the divide is of its own line")
    assert (hot["line"], hot["skid_line"]) == (after, slow)
    assert [each for each in report["rows"] if each["skid_s"]] == [hot]
    assert not [each for each in kernels.mixed["rows"] if each["skid_s"]]


def test_remarks_are_the_compilers(kernels):
    vector, scalar = line_of(KERNELS, "vector loop"), line_of(KERNELS, "scalar loop")
    assert re.search(rf"c:{vector}:\d+: \w+: (loop vectorized|vectorized loop)", kernels.told)
    assert re.search(rf"c:{scalar}:\d+: \w+: (couldn't vectorize|loop not vec)", kernels.told)
    skip_without_yaml(kernels.mixed)
    [(line, text)] = remarks(annotate(kernels, "vector")).items()
    assert line == vector and text.startswith("vectorised") and "\n" not in text
    [(line, text)] = remarks(annotate(kernels, "scalar")).items()
    assert line == scalar and re.fullmatch("not vectorised, because .*iteration.*", text)
    assert "callee not inlined" in own_line(kernels.mixed, KERNELS, "/* call */")["remarks"]


def test_a_long_fortran_routine(bench):
    lines = (PROGRAMS / "annotate_module.f90").read_text().splitlines()
    mark = line_of("annotate_module.f90", "cold stretch")
    lines[mark:mark] = ["    ! nothing happens here"] * 2000
    (bench.folder / "long.f90").write_text("\n".join(lines) + "\n")
    bench.run("gfortran", "-O3", "-g", "-fno-inline", RECORD, "long.f90", "-o", "long")
    record(bench, "./long")
    report = annotate(bench, "RELAX")
    rows = report["rows"]
    assert [each["text"] for each in rows] == lines[3:lines.index("end module Solver")]
    found = {each["text"].split("! ")[1]: each for each in rows if each["remarks"]}
    assert {name: (row(report, line=each["line"] + 1)["vector_bits"] > 0,
                   each["remarks"].split(",")[0]) for name, each in found.items()} == {
        "vector loop": (True, "vectorised"), "scalar loop": (False, "not vectorised")}
    shown = bench.text("--annotate", "Solver::Relax").stdout
    assert len(shown.splitlines()) < 40 and re.search(r"\.\.\. 199\d lines", shown)
    assert len(bench.text("--annotate", "relax", "--top", "0").stdout.splitlines()) > 2000
    assert annotate(bench, "relax", "--top", "1")["rows"] == [
        max(rows, key=lambda each: each["time_s"])]
    assert annotate(bench, "long.f90:1000")["rows"] == rows


def test_a_nest_under_openmp(bench):
    """gcc's last words here are of vectors that are too small, and of loops that are not hot."""
    name = "annotate_nest.c"
    told = bench.run("gcc", "-O3", "-fopenmp", "-fopt-info-vec", "-c", PROGRAMS / name).stderr
    inner = line_of(name, "inner loop")
    assert re.search(rf"c:{inner}:.*because of possible aliasing", told)
    bench.run("gcc", "-O2", "-g", "-fopenmp", RECORD, PROGRAMS / name, "-o", "nest")
    record(bench, "./nest")
    [(line, text)] = remarks(annotate(bench, "smooth")).items()
    assert line == inner and re.fullmatch("not vectorised, because .*overlap.*", text)


def test_names(bench):
    record(bench, bench.build(NAMES))

    def hot(name):
        return max(annotate(bench, name)["rows"], key=lambda each: each["time_s"])

    def refusal(name):
        return bench.text("--annotate", name, status=1).stderr

    choices = re.findall(r"'(grid::step [^']*)'", refusal("step"))
    # Tables drop the scope of a name that is too long.
    assert {hot(choice)["text"].split("// ")[1]
            for choice in (choices[0], choices[1].split("::")[1])} == {"of int", "of double"}
    assert "of double" in hot(f"{NAMES}:{line_of(NAMES, 'of double') + 1}")["text"]
    assert "of double" in hot(f"{NAMES}:{line_of(NAMES, 'of double')}-999")["text"]
    assert "outside" in hot("solve")["text"]
    assert hot("fill")["time_s"] == pytest.approx(
        hot("fill<float>")["time_s"] + hot("fill<double>")["time_s"], abs=1e-5)
    assert "'left::copy' (" in refusal("copy"), "its share is of both instances"
    assert "did you mean" in refusal("fil") and "--functions" in refusal("absent")
    assert "in no function" in refusal(f"{NAMES}:1") and "in no function" in refusal(f"{NAMES}:999")


def small(bench, *command, program="./small"):
    """Builds a copy of the small program, and profiles it."""
    if not (bench.folder / SMALL).exists():
        shutil.copy(PROGRAMS / SMALL, bench.folder)
    bench.run("sh", "-c", " ".join(command))
    record(bench, program)
    return annotate(bench, "hot")


def is_vectorised(report):
    return remarks(report).get(line_of(SMALL, "the loop"), "").startswith("vectorised")


@pytest.mark.parametrize("command", [
    "mkdir -p CMakeFiles/s.dir && gcc {0} -c {1} -o CMakeFiles/s.dir/{1}.o && "
    "gcc CMakeFiles/s.dir/*.o -o small",
    "top=$PWD && mkdir build && cd build && clang {0} -c $top/{1} && clang *.o -o ../small",
    pytest.param("gcc -flto {0} {1} -o small", marks=pytest.mark.every_variant),
    pytest.param("gcc {0} {1} -o small && gcc {0} -O2 -fno-tree-vectorize {1} -o other",
                 marks=pytest.mark.every_variant),
], ids=["cmake", "clang elsewhere", "lto", "two programs"])
def test_records_are_found(bench, command):
    report = small(bench, command.format(f"-O3 -g {RECORD}", SMALL))
    skip_without_yaml(report)
    assert is_vectorised(report), said(report)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_records_of_other_builds_are_not_shown(bench, compiler):
    build = f"{compiler} -g {SMALL} -o small"
    report = small(bench, build, f"-O3 {RECORD} &&", build, "-O1")
    skip_without_yaml(report)
    assert not remarks(report) and "is from another build" in said(report)
    time.sleep(0.02)  # a tick of the file system's clock
    bench.run(*build.split(), "-O3", RECORD)
    report = annotate(bench, "hot")
    assert not remarks(report) and "is from a later build" in said(report)


def test_damaged_and_moved_records(bench):
    assert is_vectorised(small(bench, f"gcc -O3 -g {RECORD} {SMALL} -o small"))
    [path] = bench.folder.glob("*.opt-record.json.gz")
    whole, status = path.read_bytes(), path.stat()
    for damaged, size, words in ((whole, len(whole) // 2, "is damaged"), (b"", 0, "is damaged"),
                                 (gzip.compress(b"[" * 100000), None, "is damaged"),
                                 (whole, 1 << 30, "limit of 512 MiB")):
        with path.open("wb") as file:
            file.write(damaged)
            file.truncate(size)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        report = annotate(bench, "hot")
        assert not remarks(report) and words in said(report)
    path.unlink()
    assert "was not found; --source-dir" in said(annotate(bench, "hot"))
    (bench.folder / ".kept").mkdir()
    (bench.folder / ".kept" / path.name).write_bytes(whole)
    report = annotate(bench, "hot", "--source-dir", ".kept")
    assert is_vectorised(report) and "may not be of what ran" in said(report)


def test_source_that_is_odd_changed_moved_or_packed(bench):
    source = bench.folder / SMALL
    plain = (PROGRAMS / SMALL).read_bytes()
    source.write_bytes(b"\xef\xbb\xbf" + plain.replace(b"the loop", b"the \xe9").replace(
        b"\n", b"\r\n"))
    loop = line_of(SMALL, "the loop")
    report = small(bench, f"gcc -O3 -g {RECORD} {SMALL} -o small")
    assert row(report, line=loop)["text"] == "    for (int i = 0; i < n; i++) /* the \ufffd */"
    bench.text("--pack", "small.pack")

    (bench.folder / "old").mkdir()
    shutil.copy2(source, bench.folder / "old")
    source.write_bytes(b"/* a new line */\n" + plain)
    changed = annotate(bench, "hot", "--asm")
    assert "changed since the build" in said(changed)
    assert {each["text"] for each in changed["rows"] if each["kind"] == "line"} == {None}
    assert annotate(bench, "hot", "--source-dir", "old")["rows"] == report["rows"]

    packed = annotate(bench, "hot", "small.pack")
    assert not remarks(packed)
    for key in ("text", "time_s"):
        assert row(packed, line=loop + 1)[key] == row(report, line=loop + 1)[key]


def test_without_lines_or_objdump(bench):
    report = small(bench, f"gcc -O3 {SMALL} -o small")
    [only] = report["rows"]
    assert only["line"] is None and "compile with -g" in said(report)
    rows = annotate(bench, "hot", "--asm")["rows"]
    assert total(rows, "time_s") == pytest.approx(only["time_s"], abs=1e-4)
    assert max(rows, key=lambda each: each["time_s"])["vector_bits"] == 128
    report = bench.report("--annotate", "hot", "--asm", env={"PATH": str(bench.folder)})
    assert report["rows"] == [only] and "objdump" in said(report)
