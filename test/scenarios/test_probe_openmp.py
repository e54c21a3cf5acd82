"""The OpenMP probe leaves a program as it is, and counts what the program is known to do."""
import shutil

import pytest

from harness import line_of, measured, warnings
from planted import builder

SOURCE = "openmp_probed.c"
COMPILERS = {"libgomp": "gcc", "libomp": "clang"}
SHARED = ["-shared", "-fPIC", "-Wl,-z,lazy"]
PASSIVE = {"OMP_WAIT_POLICY": "passive"}

PLUG_IN = r"""
#include <omp.h>
#include <stdio.h>
void plug_in(void) {
    int count = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
    { omp_set_lock(&lock); count++; omp_unset_lock(&lock); }
    printf("count %d\n", count);
}"""

OLD_LOCK = r"""
#include <stdio.h>
void omp_init_nest_lock(void *), omp_set_nest_lock(void *);
#ifdef VERSIONED
__asm__(".symver omp_init_nest_lock, omp_init_nest_lock@OMP_1.0");
__asm__(".symver omp_set_nest_lock, omp_set_nest_lock@OMP_1.0");
#endif
void plug_in(void) {
    long words[2] = {0, 42}; /* the lock is the first */
    omp_init_nest_lock(words);
    omp_set_nest_lock(words);
    printf("neighbour %ld\n", words[1]);
}"""

TOOL = r"""
#include <stdio.h>
static int start(void) { return puts("tool 1"); }
static void finish(void) {}
void *ompt_start_tool(void) {
    static void *tool[] = {start, finish, 0};
    return tool;
}"""

runtimes = pytest.mark.parametrize("runtime", COMPILERS)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return builder(tmp_path_factory, lambda bench, runtime: bench.build(
        SOURCE, "-fopenmp", "-pthread", "-ldl", compiler=COMPILERS[runtime]))


def library(bench, name, text, *flags, compiler="gcc"):
    source = bench.folder / "library.c"
    source.write_text(text)
    return bench.build(source, *SHARED, *flags, compiler=compiler, output=name)


def run_both_ways(bench, *command, status=0, **env):
    """Returns what the program said, which must be what it says alone."""
    alone = bench.run(*command, status=status, env=PASSIVE | env)
    profiled = bench.profile(*command, status=status, env=PASSIVE | env)
    assert profiled.stdout == alone.stdout
    assert not warnings(profiled.stderr)
    return measured(alone.stdout)


def region(report, name):
    line = line_of(SOURCE, f"/* {name} region */")
    # A body of one instruction leaves no code at its directive's line.
    [found] = [found for found in report["rows"] if found["line"] in range(line, line + 3)]
    return found


def all_calls(report):
    return sum(found["calls"] for found in report["rows"])


def warns(report, words):
    return any(words in warning for warning in report["quality"]["warnings"])


@runtimes
@pytest.mark.parametrize("case, status, expected", [
    ("constructs", 0, {"mixed": (30, 1, 2, 3), "loop": (30, 2, 2, 2), "reducing": (30, 2, 2, 2),
                       "sections": (30, 2, 2, 2)}),
    ("nested", 0, {"outer": (15, 2, 2, 2), "inner": (30, 2, 2, 2)}),
    ("cancels", 0, {"cancelled": (50, 2, 2, 2)}),
    ("leaves", 7, {"last": (1, 2, 2, 2)}),
    ("offloads", 0, {"counting": (1, 1, 1, 1)})])
def test_regions_and_teams_are_counted(bench, program, runtime, case, status, expected):
    run_both_ways(bench, program(runtime), case, status=status, OMP_CANCELLATION="true")
    report = bench.report("--openmp")
    keys = ["calls", "min_threads", "mean_threads", "max_threads"]
    assert {name: tuple(region(report, name)[key] for key in keys) for name in expected} == expected
    assert len(report["rows"]) == len(expected)
    assert not warns(report, "not timed")


@runtimes
def test_a_forked_child_counts_for_itself(bench, program, runtime):
    assert run_both_ways(bench, program(runtime), "forks") == {"count": 1000, "child": 10 << 8}
    # A child that ends at once leaves its regions unnamed.
    assert all_calls(bench.report("--openmp")) == 1 + 2 * 1000


@runtimes
def test_beyond_its_room(bench, program, runtime):
    assert run_both_ways(bench, program(runtime), "crowds") == {"count": 40 + 1500 + 10000}
    report = bench.report("--openmp")
    assert region(report, "counting")["calls"] == 1500 + 10000
    assert region(report, "recursive")["calls"] == 16
    assert warns(report, "24 entries to OpenMP regions are not timed")


@runtimes
def test_callers_with_equal_frames_are_told_apart(bench, program, runtime):
    said = measured(bench.profile("-F", 2000, program(runtime), "callers", 200000,
                                  env=PASSIVE).stdout)
    assert region(bench.report("--openmp"), "shared")["calls"] == said["calls"]
    stacks = bench.stacks("--thread", 1)
    for caller in ("first", "second"):
        own = {path: seconds for path, seconds in stacks.items() if f"only_for_{caller}" in path}
        assert sum(own[path] for path in own if caller in path) > 0.9 * sum(own.values())


@runtimes
def test_tasks_in_the_closing_barrier_are_work(bench, program, runtime):
    said = measured(bench.profile(program(runtime), "tasks", env=PASSIVE).stdout)
    assert region(bench.report("--openmp"), "task")["work_s"] > 0.9 * said["worked"]


def test_an_ended_threads_log_is_freed(bench, program):
    said = measured(bench.profile(program("libgomp"), "ends").stdout)
    assert said["after"] < said["before"] / 2


@runtimes
def test_plug_ins_of_both_runtimes(bench, program, runtime):
    paths = [library(bench, f"{compiler}.so", PLUG_IN, "-fopenmp", compiler=compiler)
             for compiler in COMPILERS.values()]
    said = run_both_ways(bench, program(runtime), "plugs", PLUG_INS=":".join(map(str, paths)))
    assert said == {"count": 2}
    assert all_calls(bench.report("--openmp")) == 1 + 2 * 3


@pytest.mark.parametrize("flags", [[], ["-DVERSIONED", "-lgomp"]], ids=["unversioned", "OMP_1.0"])
def test_locks_keep_their_version(bench, program, flags):
    path = library(bench, "old.so", OLD_LOCK, *flags)
    assert run_both_ways(bench, program("libgomp"), "plugs", PLUG_INS=path) == {"neighbour": 42}


def test_a_plug_in_gets_the_libgcc_of_its_own_gcc(bench):
    (bench.folder / "gcc").mkdir()
    runtime = bench.run("gcc", "-print-file-name=libgomp.so.1").stdout.strip()
    shutil.copy(runtime, bench.folder / "gcc")
    search = f"-Wl,-rpath,{bench.folder}/gcc"
    newer = library(bench, "gcc/libgcc_s.so.1", "int newer(void) { return 99; }",
                    "-Wl,-soname,libgcc_s.so.1")
    path = library(bench, "new.so", r"""#include <stdio.h>
        int newer(void);
        void plug_in(void) { printf("newer %d\n", newer()); }""", newer, search)
    host = bench.build(SOURCE, "-O0", "-fopenmp", "-pthread", "-ldl", search)
    assert run_both_ways(bench, host, "plugs", PLUG_INS=path) == {"newer": 99}


@pytest.mark.parametrize("variable", ["OMP_TOOL_LIBRARIES", "LD_PRELOAD"])
def test_another_ompt_tool_has_precedence(bench, program, variable):
    tool = library(bench, "tool.so", TOOL)
    assert run_both_ways(bench, program("libomp"), "nested", **{variable: tool}) == {"tool": 1}
    report = bench.report("--openmp")
    assert not any(found["calls"] for found in report["rows"])
    assert warns(report, "OMPT tool")


@runtimes
def test_the_smallest_stacks_suffice(bench, program, runtime):
    run_both_ways(bench, program(runtime), "nested", OMP_STACKSIZE="16K")
    assert region(bench.report("--openmp"), "inner")["calls"] == 30
