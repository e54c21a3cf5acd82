"""Users' names, paths and source text stay text, and source that changed is not passed off."""
import csv
import io
import json
import os
import re
import shutil
import subprocess
import time
import unicodedata

import pytest
from pytest import approx

from harness import PROF_REPORT, PROGRAMS, Bench, line_of, row

HOT = line_of("report_odd.c", "the hot line")
TEXT = "BURN(0.15); /* the hot line */"
PROGRAM = "=計算, 1"
NAME = "計 \"a\", b's.c"


def record(bench, folder, name, content, *options):
    source = bench.folder / folder / name
    source.parent.mkdir()
    source.write_bytes(content)
    program = bench.build(source, "-I", PROGRAMS, output=source.parent / PROGRAM)
    bench.profile_whole("-F", 2000, *options, program)
    return source


def original():
    return (PROGRAMS / "report_odd.c").read_bytes()


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """CRLF, Latin-1 and a terminal escape in the source; worse in its path."""
    bench = Bench(tmp_path_factory.mktemp("odd"))
    content = original().replace(b"the hot line", b"caf\xe9 \033[2J\t\"x\"").replace(b"\n", b"\r\n")
    bench.source = record(bench, "my 実験\033[31m", NAME, content, "--label", "@SUM(A1)\n\033]0;x\a")
    return bench


def output(bench, *arguments, **env):
    """Strictly UTF-8."""
    return subprocess.run([PROF_REPORT, *arguments], cwd=bench.folder, env={**os.environ, **env},
                          capture_output=True, check=True).stdout.decode()


def width(text):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def test_json_keeps_paths_and_is_valid(odd):
    hot = row(json.loads(output(odd, "--lines", "--format", "json")), line=HOT)
    assert hot["file"] == str(odd.source)
    assert (hot["function"], hot["module"]) == ("計算", "=計算, 1")
    assert hot["source"] == "BURN(0.15); /* caf\ufffd \033[2J\t\"x\" */"


def test_csv_is_valid_and_has_no_formula(odd):
    hot = next(r for r in csv.DictReader(io.StringIO(output(odd, "--lines", "--format", "csv")))
               if r["line"] == str(HOT))
    assert hot["file"].endswith(NAME) and hot["module"] == "'=計算, 1"
    [launch] = csv.DictReader(io.StringIO(output(odd, "--list", "--format", "csv")))
    assert launch["label"].startswith("'@SUM(A1)")


@pytest.mark.parametrize("view", ["--functions", "--loops", "--tree", "--callers 計算", "--threads",
                                  "--annotate 計算", "--annotate 計算 --asm", "--functions --per-rank",
                                  "--diff prof.out prof.out"])
def test_no_cell_of_a_view_is_a_formula(odd, view):
    rows = list(csv.reader(io.StringIO(output(odd, *view.split(), "--format", "csv"))))
    assert any(cell.startswith("'=") for cells in rows for cell in cells)
    assert not [cell for cells in rows for cell in cells
                if re.match(r"\s*[-=+@]", cell) and not re.fullmatch(r"-[\d.e+-]+", cell)]


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "  =", "\t=", "\r="])
def test_whatever_starts_a_formula_is_disarmed(bench, start):
    bench.profile(f"--label={start}1+1", "true")
    [launch] = csv.DictReader(io.StringIO(output(bench, "--list", "--format", "csv")))
    assert launch["label"].endswith("1+1") and launch["label"].lstrip()[0] not in "=+-@"


@pytest.mark.parametrize("view", ["", "--list", "--lines", "--threads", "--tree"])
def test_no_control_character_gets_out(odd, view):
    for form in "table", "csv", "json":
        text = output(odd, *view.split(), "--format", form)
        assert {c for c in text if unicodedata.category(c) == "Cc"} == {"\n"}


def test_nor_in_a_message(odd):
    assert "\033" not in odd.text("\033[2J", status=1).stderr


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_japanese_aligns(odd, locale):
    lines = output(odd, "--functions", LC_ALL=locale).splitlines()
    [heading] = [line for line in lines if line.startswith("share")]
    starts = [width(line[:line.rindex("=計算")]) for line in lines[4:] if "=計算" in line]
    assert len(starts) >= 3 and set(starts) == {heading.index("module")}
    assert max(map(width, output(odd, "--lines", LC_ALL=locale, COLUMNS="60").splitlines())) <= 60


def test_a_comma_decimal_locale(odd, tmp_path):
    if not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("no locale sources are installed")
    odd.run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE")
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE"}
    assert odd.run("locale", "decimal_point", env=german).stdout == ",\n"
    for form in "table", "csv", "json":
        arguments = "--ranks", "--time", "0.05:0.15", "--format", form
        assert output(odd, *arguments, **german) == output(odd, *arguments, LC_ALL="C")
    assert json.loads(output(odd, *arguments, **german))["rows"][0]["wall_s"] == approx(0.1)


def test_source_that_changed_or_moved(bench):
    def text_and_warnings(*arguments):
        report = bench.report("--lines", *arguments)
        return row(report, line=HOT)["source"], " ".join(report["quality"]["warnings"])

    source = record(bench, "src", "a.c", original())
    assert text_and_warnings()[0] == TEXT
    shutil.copytree(source.parent, bench.folder / "kept/src")

    # As after a checkout and a rebuild that change nothing.
    source.touch()
    (source.parent / PROGRAM).touch()
    bench.profile("-F", 2000, source.parent / PROGRAM)
    assert text_and_warnings()[0] == TEXT

    source.write_bytes(b"/* a new first line */\n" + original())
    os.utime(source, (time.time() + 2,) * 2)
    text, warnings = text_and_warnings()
    assert text is None and "a.c: changed since the build" in warnings
    text, warnings = text_and_warnings("--source-dir", "kept")
    assert text == TEXT and "a.c" not in warnings
    text, warnings = text_and_warnings("--source-dir", "src")
    assert text != TEXT and "may not be what ran" in warnings

    source.unlink()
    text, warnings = text_and_warnings()
    assert text is None and "--source-dir" in warnings
    assert "(in 計算)" in bench.text("--lines").stdout
