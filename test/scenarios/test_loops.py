"""--loops and the summary's finding, on programs whose loops are known."""
import platform
import re
import shutil

import pytest
from pytest import approx

from harness import PROGRAMS, Bench, line_of, measured, row, tolerance

SOURCE = "loops_known.c"
RATE = 5000
X86 = platform.machine() == "x86_64"
with open("/proc/cpuinfo") as info:
    FEATURES = set(info.read().split())


def lines(source, name):
    return line_of(source, f" {name} starts"), line_of(source, f" {name} ends")


def loop(report, source, name):
    first, last = lines(source, name)
    return row(report, file=str(PROGRAMS / source), first_line=first, last_line=last)


def record(bench, program, *arguments, **options):
    return measured(bench.profile_whole("-F", RATE, program, *arguments, **options).stdout)


def gcc_widths(remarks):
    """The widest vectors that gcc says it has used, by line."""
    widths = {}
    for line, size in re.findall(r":(\d+):\d+: optimized: loop vectorized using (\d+) b", remarks):
        widths[int(line)] = max(widths.get(int(line), 0), 8 * int(size))
    return widths


class Known:
    def __init__(self, folder, compiler):
        self.bench = Bench(folder)
        self.program = self.bench.build(SOURCE, "-O3", "-lm", compiler=compiler)
        self.own = record(self.bench, self.program, 0.03)
        self.report = self.bench.report("--loops")

    def loop(self, name):
        return loop(self.report, SOURCE, name)


@pytest.fixture(scope="module")
def by_gcc(tmp_path_factory):
    return Known(tmp_path_factory.mktemp("gcc"), "gcc")


@pytest.fixture(scope="module")
def by_clang(tmp_path_factory):
    return Known(tmp_path_factory.mktemp("clang"), "clang")


@pytest.fixture(params=["by_gcc", "by_clang"])
def known(request):
    return request.getfixturevalue(request.param)


def test_scalar_and_vector_loops_are_told_apart(known):
    for name in ("triad", "integers"):
        assert known.loop(name)["vector_bits"] == 128, name
    for name in ("chain", "hashing", "calling", "nest", "inlined", "choosing"):
        assert known.loop(name)["vector_bits"] == 0, name


def test_each_loop_has_its_kernels_time(known):
    all_s = sum(known.own.values())
    found = {name: known.loop(name)["time_s"] for name in known.own}
    for name in ("nest", "choosing"):
        found[name] = sum(r["time_s"] for r in known.report["rows"] if r["function"] == name)
    for name, seconds in known.own.items():
        assert found[name] / sum(found.values()) == approx(
            seconds / all_s, abs=tolerance(seconds / all_s, RATE * all_s)), name
    functions = known.bench.report("--functions")
    assert sum(r["time_s"] for r in known.report["rows"]) <= row(
        functions, function="main")["total_s"] + 0.02


def test_a_vector_version_that_does_not_run_does_not_count(known):
    found = known.loop("aliased")
    assert (found["vector_bits"], found["widest_bits"]) == (0, 128) and found["versions"] > 1
    assert found["scalar_s"] > 0.8 * found["time_s"]


def test_the_work_of_an_iteration(known):
    triad = known.loop("triad")
    elements = 2 * triad["stores"]
    assert (triad["flops"], triad["vector_flops"]) == (2 * elements, 2 * elements)
    if X86:  # aarch64 loads and stores pairs of vectors
        assert (triad["loads"], triad["memory_accesses"]) == (elements, 3 * elements // 2)
    assert triad["divides"] == triad["calls"] == known.loop("hashing")["flops"] == 0
    assert known.loop("nest")["divides"] > 0


def test_a_call_without_a_loop_counts_for_its_caller(known):
    found = known.loop("calling")
    assert found["calls_s"] > found["self_s"] and found["calls"] > 0
    assert found["time_s"] == approx(found["calls_s"] + found["self_s"], abs=1e-5)


def test_nesting(known):
    inner, outer = known.loop("nest"), known.loop("outer")
    assert (inner["function"], inner["depth"], inner["innermost"]) == ("nest", 2, True)
    assert (outer["function"], outer["depth"], outer["innermost"]) == ("nest", 1, False)
    assert outer["total_s"] == approx(outer["time_s"] + inner["time_s"], abs=1e-5)
    assert outer["time_s"] < inner["time_s"]


def test_a_loop_that_is_inlined_twice_is_one_row(known):
    found = row(known.report, function="smooth")
    assert found == known.loop("inlined") and found["versions"] >= 2


def test_the_table_fits_and_accounts_for_the_rest(by_gcc):
    text = by_gcc.bench.text("--loops", env={"COLUMNS": "80"}).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert re.search(r"128 bit .*:%d-%d +triad" % lines(SOURCE, "triad"), text)
    assert re.search(r"scalar .*:%d-%d +chain" % lines(SOURCE, "chain"), text)
    shares = re.findall(r": ([\d.]+)%\.", " ".join(text.split()))
    assert len(shares) == 4 and sum(map(float, shares)) == approx(100, abs=0.3)


def test_a_window_of_time(by_gcc):
    half = by_gcc.report["run"]["wall_s"] / 2
    early, late = ({r["function"] for r in by_gcc.bench.report("--loops", "--time", window)["rows"]}
                   for window in (f":{half}", f"{half}:"))
    assert "triad" in early - late and "choosing" in late - early


@pytest.mark.parametrize("bits, feature, flags", [
    (256, "avx2", ["-mavx2"]), (512, "avx512f", ["-mavx512f", "-mprefer-vector-width=512"])])
def test_widths_are_those_that_gcc_reports(bench, bits, feature, flags):
    if feature not in FEATURES:
        pytest.skip(f"this CPU lacks {feature}")
    remarks = bench.run("gcc", "-O3", "-g", "-fopt-info-vec", "-fno-ipa-cp", *flags,
                        PROGRAMS / SOURCE, "-lm")
    widths = gcc_widths(remarks.stderr)
    record(bench, "./a.out", 0.01, "triad", "chain", "integers")
    report = bench.report("--loops")
    for name, expected in (("triad", bits), ("chain", 0), ("integers", bits)):
        found = loop(report, SOURCE, name)
        assert found["vector_bits"] == widths.get(found["first_line"], 0) == expected


def test_fortran_loops_under_omp_simd_and_in_a_region(bench):
    source = "loops_simd.f90"
    remarks = bench.run("gfortran", "-O2", "-g", "-fopenmp", "-fopt-info-vec", PROGRAMS / source)
    widths = gcc_widths(remarks.stderr)
    record(bench, "./a.out", env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    report = bench.report("--loops")
    for name, expected in (("update", 128), ("limit", 0)):
        first, last = lines(source, name)
        found = row(report, function="kernels::" + name)
        # gfortran gives no instruction the line of such a DO statement.
        assert first <= found["first_line"] <= first + 1 and found["last_line"] == last
        said = max(widths.get(line, 0) for line in range(first - 1, last + 1))
        assert found["vector_bits"] == said == expected
    sweep = loop(report, source, "sweep")
    assert (sweep["function"], sweep["vector_bits"]) == ("kernels::sweep [OpenMP region]", 0)
    for name, bits in (("former", 128), ("latter", 0)):
        first, last = lines(source, name)
        found = row(report, function="kernels::pair [OpenMP region]", last_line=last,
                    innermost=True)
        assert first <= found["first_line"] and found["vector_bits"] == bits
    worker = bench.report("--loops", "--thread", 1)
    assert {r["function"] for r in worker["rows"] if r["file"] == sweep["file"]} == {
        sweep["function"], "kernels::pair [OpenMP region]"}


def test_cpp_loops_have_the_users_lines(bench):
    source = "loops_templates.cpp"
    record(bench, bench.build(source, "-O3"))
    report = bench.report("--loops")
    found, line = row(report, function="transformed"), line_of(source, "// algorithm")
    assert (found["first_line"], found["last_line"], found["vector_bits"]) == (line, line, 128)
    found = loop(report, source, "checked")
    assert (found["function"], found["vector_bits"]) == ("checked", 0)


def test_a_time_step_loop_does_not_top_the_list(bench):
    record(bench, bench.build("loops_driver.c", "-fno-ipa-icf"))
    rows = bench.report("--loops")["rows"]
    assert {r["function"] for r in rows[:6]} == {
        "first", "second", "third", "fourth", "fifth", "sixth"}


def test_a_stripped_program(bench, by_gcc):
    bench.run("strip", "-o", "bare", by_gcc.program)
    record(bench, "./bare", 0.02, "triad", "chain")
    rows = bench.report("--loops")["rows"]
    symbols = bench.run("nm", "-S", by_gcc.program).stdout
    for name, bits in (("triad", 128), ("chain", 0)):
        # What runs can be a clone, such as triad.constprop.0.
        sizes = {int(start, 16): int(size, 16)
                 for start, size in re.findall(rf"(\w+) (\w+) [Tt] {name}\b", symbols)}
        found, start = next((r, start) for r in rows for start in sizes
                            if r["function"] == f"bare+{start:#x}")
        assert (found["vector_bits"], found["file"], found["first_line"]) == (bits, None, None)
        assert start <= int(found["address"], 16) < start + sizes[start]
    assert "compile with -g" in " ".join(bench.text("--loops").stdout.split())


def test_after_a_rebuild_the_code_that_ran_is_read(bench, by_gcc):
    shutil.copy(by_gcc.program, bench.folder / "program")
    record(bench, "./program", 0.02, "triad")
    bench.build(SOURCE, "-O0", "-lm", output="program")
    assert loop(bench.report("--loops"), SOURCE, "triad")["vector_bits"] == 128
    shutil.rmtree(bench.folder / "prof.out/modules")
    # It is an error, or a warning if a sample fell in a library that is still there.
    said = bench.text("--loops", status=None)
    assert "the build that ran is gone" in " ".join((said.stdout + said.stderr).split())
    assert SOURCE not in said.stdout


def test_events_fall_to_the_loop_that_caused_them(bench):
    program = bench.build("loops_faults.c")
    own = measured(bench.profile_whole("-F", RATE, "-e", "page-faults", program).stdout)
    found = loop(bench.report("--loops"), "loops_faults.c", "touch")
    assert found["events"]["page-faults"] == approx(own["faults"], rel=0.2)


def findings(bench, **options):
    return [r for r in bench.report(**options)["rows"] if r["kind"] == "scalar_loop"]


def test_a_hot_scalar_loop_is_a_finding(bench, by_gcc):
    record(bench, by_gcc.program, 0.1, "chain")
    first, last = lines(SOURCE, "chain")
    expected = loop(bench.report("--loops"), SOURCE, "chain")
    if expected["share"] < 0.1:
        pytest.skip("this machine's other load took nearly all of the CPU")
    [found] = findings(bench)
    assert (found["function"], found["line"], found["last_line"]) == ("chain", first, last)
    assert found["in_verdict"] and found["cost_s"] == approx(expected["self_s"], rel=0.1)
    assert row(bench.report(), kind="function")["explained_by"] == "scalar_loop"
    screen = bench.text(env={"COLUMNS": "80"}).stdout
    assert f"scalar loop in chain, {SOURCE}:{first}-{last}" in screen
    assert len(screen.splitlines()) < 24
    assert f"--annotate {SOURCE}:{first} " in found["advice"]
    assert not findings(bench, env={"RANKPROF_OBJDUMP": "false"})


@pytest.mark.parametrize("kernel", ["triad", "hashing", "calling"])
def test_vectors_integers_and_calls_are_no_finding(bench, by_gcc, kernel):
    record(bench, by_gcc.program, 0.05, kernel)
    assert not findings(bench)


@pytest.mark.skipif(not X86, reason="elsewhere gcc makes other code of these sums")
def test_a_loop_that_is_partly_in_vectors_is_not_called_scalar(bench, by_gcc):
    record(bench, by_gcc.program, 0.05, "moments")
    assert re.search(r"mixed .* moments", bench.text("--loops").stdout)
    assert not findings(bench)


@pytest.mark.parametrize("env, words", [
    ({"PATH": "/nowhere"}, "objdump is not in PATH"),
    ({"RANKPROF_OBJDUMP": "/nowhere/objdump"}, "/nowhere/objdump, which is no program"),
    ({"RANKPROF_OBJDUMP": "false"}, "exit status 1"),
    ({"RANKPROF_OBJDUMP": "true"}, "not in the expected form")])
def test_without_a_working_objdump(by_gcc, env, words):
    complaint = " ".join(by_gcc.bench.text("--loops", env=env, status=1).stderr.split())
    assert words in complaint and "RANKPROF_OBJDUMP" in complaint
