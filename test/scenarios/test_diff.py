"""--diff: an edit, a rebuild and a second run."""
import csv
import shutil

import pytest

from harness import MPIS, PROGRAMS, Bench, line_of, measured, mpirun, row

SOURCE = "diff_kernels.c"
SECONDS = 1
KERNELS = "assemble", "smooth", "relax", "project", "measure"
ABOVE, WITHIN = 7, 2  # lines that the edit adds


def edited(text):
    """Moves every function, moves the lines within one, and gives relax a fifth more to do."""
    return (text.replace("/* above all */", "\n" * ABOVE)
            .replace("/* within smooth */", "\n" * WITHIN)
            .replace("50 * size", "60 * size"))


def build_and_run(bench, text, label, *flags, seconds=SECONDS):
    (bench.folder / "app.c").write_text(text)
    bench.run("gcc", "-O2", "-g", f"-I{PROGRAMS}", *flags, "app.c", "-o", "app")
    bench.profile_whole("-F", 5000, "--label", label, "./app", seconds)


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """The old source is overwritten and the old binary replaced, as in a user's folder."""
    bench = Bench(tmp_path_factory.mktemp("tuned"))
    text = (PROGRAMS / SOURCE).read_text()
    build_and_run(bench, text, "before")
    bench.text("--pack", "before.pack")
    build_and_run(bench, edited(text), "after")
    return bench


def significant(report):
    return [r for r in report["rows"] if r["significant"]]


def own_change(found):
    return found["excess_s"] / (found["new_s"] - found["excess_s"])


def test_finds_a_planted_slowdown_and_nothing_else(tuned):
    report = tuned.report("--diff")
    assert [(r["function"], r["verdict"]) for r in significant(report)] == [("relax", "slower")]
    relax = row(report, function="relax")
    assert abs(own_change(relax) - 0.2) < relax["noise_s"] / relax["old_s"]
    assert relax["line"] == relax["old_line"] + ABOVE + WITHIN
    assert (report["old"]["run"]["label"], report["run"]["label"]) == ("before", "after")
    assert "relax takes" in report["headline"]

    for label, key in ("before", "old_s"), ("after", "new_s"):
        alone = tuned.report("--functions", label)
        assert sum(r[key] for r in report["rows"]) == pytest.approx(alone["run"]["thread_s"])
        for name in KERNELS:
            assert row(report, function=name)[key] == pytest.approx(
                row(alone, function=name)["self_s"])


@pytest.mark.parametrize("old", ["before", "before.pack"])
def test_follows_lines_that_moved(tuned, old):
    """By the machine code where the old text is gone, and by the text that a pack keeps."""
    report = tuned.report("--diff", "--lines", old, "after")
    for marker, shift in (("assemble's loop", ABOVE), ("the first loop", ABOVE + WITHIN),
                          ("the second loop", ABOVE + WITHIN)):
        line = line_of(SOURCE, marker)
        found = row(report, old_line=line, line=line + shift)
        assert found["old_s"] > 0 and marker in found["source"]
    [slower] = significant(report)
    assert slower["function"] == "relax" and "60 * size" in slower["source"]
    assert slower["old_line"] == line_of(SOURCE, "the planted loop")


def test_text_answers_first_and_fits(tuned):
    lines = tuned.text("--diff", env={"COLUMNS": "80"}).stdout.splitlines()
    assert "wall time went from" in lines[0]
    assert max(map(len, lines)) <= 80
    assert [line.split()[:2] for line in lines if line[:4] in ("old ", "new ")] == [
        ["old", "before"], ["new", "after"]]
    assert [line.split()[-1] for line in lines if " slower " in line and "%  " in line] == ["relax"]

    rows = list(csv.DictReader(tuned.text("--diff", "--format", "csv", "--sort", "old_s",
                                          "--top", 3).stdout.splitlines()))
    assert len(rows) == 3 and {"function", "old_s", "new_s", "significant"} <= rows[0].keys()
    assert float(rows[0]["old_s"]) >= float(rows[1]["old_s"]) >= float(rows[2]["old_s"])


def test_gate(tuned):
    failed = tuned.text("--diff", "--fail-above", 2, status=3)
    assert "--fail-above 2: failed" in failed.stderr and "relax" in failed.stdout
    passed = tuned.report("--diff", "--fail-above", 300)
    assert passed["comparison"]["gate"] == "passed"
    # Equal stretches of time say nothing of speed.
    window = tuned.text("--diff", "--fail-above", 300, "--time", "0:0.5", status=3)
    assert window.stdout.startswith("No answer, as --time") and "cannot be judged" in window.stderr
    assert "wall time went" in tuned.report("--diff", "--time", "0.1:99")["headline"]


def test_a_crash_does_not_pass_the_gate(tuned, bench):
    shutil.copy(tuned.folder / "app", bench.folder)
    bench.profile("./app", 0.01, env={"DIFF_CRASH": "1", "OMP_PLACES": "cores"}, status=-6)
    old = tuned.folder / "prof.out" / "after"
    done = bench.text("--diff", "--fail-above", 300, old, "prof.out", status=3)
    assert "cannot be judged: the new launch is partial" in done.stderr
    said = " ".join(done.stdout.split())
    assert said.startswith("No answer")
    report = bench.report("--diff", old, "prof.out")
    assert not significant(report) and report["comparison"]["slowdown"] is None
    assert "the commands differ" in said and "OMP_PLACES=cores only in the new launch" in said
    assert "only one launch" in bench.text("--diff", status=1).stderr
    assert "selects nothing" in tuned.text("--diff", "--thread", 5, status=1).stderr
    refused = bench.text("--scaling", "weak", old, "prof.out", status=1)
    assert "both have 1 rank" in refused.stderr


def test_a_rewritten_function_is_compared_as_a_whole(tuned, bench):
    text = (PROGRAMS / SOURCE).read_text()
    start, end = text.index("    /* within smooth */"), text.index("static NOINLINE word relax")
    body = ("double sum = 0;\nfor (long i = 0; i < 20 * size; i++)\n"
            "sum += 1.0 / (double)(x + i);\nreturn x + (word)sum;\n}\n")
    build_and_run(bench, text[:start] + body + text[end:], "rewritten", "-fno-math-errno",
                  seconds=0.2)
    report = bench.report("--diff", "--lines", tuned.folder / "prof.out" / "before", "rewritten")
    hot = [r for r in report["rows"] if r["function"] == "smooth"
           and max(r["old_s"], r["new_s"]) > 0.01 * report["run"]["thread_s"]]
    assert [r["match"] for r in hot] == ["unmatched"] and hot[0]["old_s"] and hot[0]["new_s"]
    warnings = " ".join(report["quality"]["warnings"])
    assert "lines of smooth could not be matched" in warnings
    assert "-fno-math-errno only in the new launch" in warnings


def test_stripped_and_renamed_programs_are_compared_as_a_sum(bench):
    for name, flags in ("one", []), ("two", ["-falign-functions=256"]):
        bench.build(SOURCE, "-s", *flags, output=name)
        bench.profile_whole("-F", 5000, f"./{name}", 0.1)
    report = bench.report("--diff")
    unnamed = row(report, function="[unnamed code in the program]")
    assert min(unnamed["old_s"], unnamed["new_s"]) > 0
    assert not [r for r in report["rows"] if r["function"].startswith(("one+", "two+"))]


def test_scaling_over_ranks_finds_work_that_every_rank_repeats(bench):
    mpi = MPIS[-1]
    bench.build("diff_scaling.c", compiler=f"mpicc.{mpi}")
    for ranks in 1, 3:
        bench.profile_whole("-F", 5000, "./diff_scaling", 0.15, launcher=mpirun(mpi, ranks))
    assert any("--scaling strong" in w for w in bench.report("--diff")["quality"]["warnings"])

    report = bench.report("--scaling", "strong")
    whole_s = report["run"]["thread_s"]
    set_up, shared_out = row(report, function="set_up"), row(report, function="shared_out")
    assert set_up["significant"] and set_up["loss"] * whole_s == pytest.approx(2 * 0.15, rel=0.25)
    assert not shared_out["significant"]

    weak = bench.report("--scaling", "weak")
    assert not row(weak, function="set_up")["significant"]
    assert row(weak, function="shared_out")["loss"] < 0


def test_scaling_over_threads_charges_idle_workers_to_the_serial_code(bench):
    bench.build("diff_scaling.c", "-fopenmp")
    for threads in 1, 3:
        done = bench.profile("-F", 5000, "./diff_scaling", 0.15,
                             env={"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"})
    report = bench.report("--scaling", "strong")
    set_up = row(report, function="set_up")
    # Two more threads idle while it runs. What it waited for a CPU has a row of its own.
    lost_s = set_up["new_s"] - set_up["old_s"]
    assert set_up["significant"] and 0.75 * 2 * 0.15 < lost_s
    assert lost_s < 1.25 * 2 * measured(done.stdout)["serial"]
    assert "1 to 3 threads" in report["headline"]
