"""The call paths of the I/O and heap probes, and how those probes are loaded."""
import errno
import re
import resource
import shutil
from collections import Counter
from pathlib import Path

import pytest
from harness import PROF_RUN, Bench, line_of, measured, warnings

SOURCE, PLUGIN = "probe_paths.c", "probe_paths_plugin.c"
PROGRAM = "./probe_paths"
PLUGINS = {(PLUGIN, line_of(PLUGIN, "first plugin")): 5 * 101,
           (PLUGIN, line_of(PLUGIN, "second plugin")): 5 * 102}
[PROBES] = {path.parent for path in
            Path(PROF_RUN).resolve().parent.parent.glob("lib*/**/librankprof-probe.so")}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("paths"))
    shared = "-shared", "-fPIC"
    bench.build("probe_paths_library.c", *shared, "-g0", "-fopenmp", output="libput.so")
    bench.build(PLUGIN, *shared, output="first.so")
    bench.build(PLUGIN, *shared, "-DSECOND", output="second.so")
    bench.build(SOURCE, "-pthread", "-L.", "-lput", "-ldl", "-Wl,-rpath,$ORIGIN")
    return bench.folder


@pytest.fixture
def bench(bench, built):
    shutil.copytree(built, bench.folder, dirs_exist_ok=True)
    return bench


def written(bench, *arguments):
    """Bytes in the file 'data' by source and line, and under None those without a line."""
    found = Counter()
    for row in bench.report("--io-sites", "--top", 0, *arguments)["rows"]:
        if row["bytes_written"] and row["path"].endswith("data"):
            found[row["line"] and (Path(row["file"]).name, row["line"])] += row["bytes_written"]
    assert sum(found.values()) == (bench.folder / "data").stat().st_size
    return found


def at(marker):
    return SOURCE, line_of(SOURCE, f"/* {marker} */")


@pytest.mark.parametrize("refused", [None, "perf_event_open"])
def test_a_path_is_right_or_cut(bench, refused):
    """Without perf events, no ring tells the recorder what the program maps."""
    launcher = [bench.build("refuse.c"), refused, errno.EPERM] if refused else []
    done = bench.profile("--io", "--heap", PROGRAM, launcher=launcher)
    said = measured(done.stdout)
    assert "callers" not in done.stderr
    assert said["moved"] < 5, "the plugins are meant to share an address"
    assert written(bench) == {
        at("deep"): 1, at("large frame"): 3, at("same stack"): 4, at("other stack"): 5,
        at("by register"): 6, at("coroutine"): 8, None: 2 + 3 * 7,
        at("in alarm"): 9 * said["alarms"], at("interrupted"): 10 * said["rounds"],
        at("many threads"): 11 * 48 * 100, at("before exec"): 12 * 10, at("then killed"): 13 * 10,
        at("first team"): 4 * 16, at("second team"): 4 * 17, **PLUGINS}


def test_a_stopped_recorder_is_waited_for_once(bench):
    """To wait at each of the 200 writes would outlast the harness's patience."""
    done = bench.profile("--io", PROGRAM, "stop")
    [warning] = warnings(done.stderr)
    assert "without their callers" in warning
    found = written(bench)
    assert set(found) == {None, at("answered again")} and found[None] >= 14 * 200


def test_the_program_outlives_the_recorder(bench):
    done = bench.profile("--io", "--heap", PROGRAM, "kill")
    assert "the recorder of rank 0 died" in done.stderr
    assert (bench.folder / "data").stat().st_size == 14 * 200


def test_no_other_probe_is_needed(bench):
    bench.profile("--io", "--no-mpi", "--no-openmp", PROGRAM, "plugins")
    assert written(bench) == PLUGINS


def test_an_installation_with_a_space_in_its_path(bench):
    prefix = Path(PROF_RUN).resolve().parent.parent
    moved = bench.folder / "my tools"
    shutil.copytree(PROBES, moved / PROBES.relative_to(prefix))
    (moved / "bin").mkdir()
    done = bench.run(shutil.copy(PROF_RUN, moved / "bin"), "--io", "--heap", PROGRAM, "plugins")
    assert not warnings(done.stderr) and "preload" not in done.stderr
    assert written(bench) == PLUGINS


@pytest.mark.parametrize("outer", ["--io", "--heap"])
def test_within_another_prof_run(bench, outer):
    bench.profile("-o", "outer", outer, PROF_RUN, "--io", PROGRAM, "plugins")
    assert written(bench) == PLUGINS


def test_a_low_limit_on_file_sizes(bench):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    done = bench.profile("--io", "--heap", PROGRAM, "plugins", preexec_fn=limit)
    assert "ulimit -f" in done.stderr
    assert (bench.folder / "data").stat().st_size == sum(PLUGINS.values())
    check = bench.profile("--check", "--heap", preexec_fn=limit, status=1).stdout
    assert re.search("^FAILED +heap .*ulimit -f", check, re.MULTILINE)
    assert re.search("^ok +file I/O", bench.profile("--check", "--io").stdout, re.MULTILINE)


def test_what_is_loaded(bench):
    def libraries(*options):
        maps = bench.profile(*options, "cat", "/proc/self/maps").stdout
        return {Path(word).name for word in maps.split() if ".so" in word}

    assert libraries("--io") - libraries() == {"librankprof-io.so"}
    assert libraries("--heap") - libraries() == {"librankprof-heap.so"}
    symbols = bench.run("nm", "-D", *PROBES.glob("*.so")).stdout
    assert "dlclose" in symbols and "_Unwind_" not in symbols and " unw_" not in symbols


def test_the_heap_probe_precedes_the_users_libraries(bench):
    # Under a folder with a space in its name, the probes go by links in /proc.
    done = bench.profile("--io", "--heap", "sh", "-c", "IFS=:; realpath $LD_PRELOAD",
                         env={"LD_PRELOAD": "./libput.so"})
    assert [Path(path).name for path in done.stdout.splitlines()] == [
        "librankprof-heap.so", "libput.so", "librankprof-io.so", "librankprof-probe.so"]
