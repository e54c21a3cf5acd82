"""However a program was built, and whatever became of its files, reports
show the lines of the build that ran or say why they cannot."""
import os
import re
import shutil
import socket

import pytest

from harness import PROGRAMS, line_of, row

HOT = "symbols_hot.c"
HEADER = "symbols_spin.h"
CALLS = ("main", "caller", "kernel")
UNUSED = "-DUNUSED_CODE -ffunction-sections -Wl,--gc-sections"


def record(bench, program):
    bench.profile_whole("-F", 2000, program)


def hottest(bench, **options):
    rows = bench.report("--functions", **options)["rows"]
    return max(rows, key=lambda r: r["cpu_s"])


def warnings(bench, **options):
    """What a person is told besides the table, on one line."""
    done = bench.text("--lines", **options)
    return " ".join((done.stdout + done.stderr).split())


def expect_lines(bench, **options):
    function = hottest(bench, **options)
    assert function["function"] == "churn"
    line = row(bench.report("--lines", **options),
               file=str(PROGRAMS / HEADER), line=line_of(HEADER, "HOT"))
    assert line["self_s"] > 0.9 * function["self_s"]


def expect_callers(bench, calls):
    paths = {path: seconds for path, seconds in bench.stacks().items()
             if path[-1] == calls[-1]}
    right = sum(seconds for path, seconds in paths.items()
                if path[-len(calls):] == calls)
    assert right > 0.9 * sum(paths.values()), paths


def expect_functions_only(bench, *words):
    assert hottest(bench)["function"] == "kernel"
    rows = bench.report("--lines")["rows"]
    assert not [r for r in rows if "symbols_" in (r["file"] or "")]
    told = warnings(bench)
    assert all(word in told for word in words), told


def build_id(bench, program):
    notes = bench.run("readelf", "-n", program).stdout
    return re.search(r"Build ID: (\w+)", notes)[1]


def build_split(bench, compiler, *flags):
    """The .dwo file is symbols_hot.dwo, whichever compiler writes it."""
    bench.build(HOT, "-c", "-gsplit-dwarf", *flags, compiler=compiler,
                output="symbols_hot.o")
    bench.run(compiler, "symbols_hot.o", "-o", "app")
    return bench.folder / "app"


def split_off_debug_file(bench, program, link=True):
    debug = bench.folder / "app.debug"
    bench.run("objcopy", "--only-keep-debug", program, debug)
    bench.run("strip", "-g", program)
    if link:
        bench.run("objcopy", f"--add-gnu-debuglink={debug}", program)
    return debug


@pytest.mark.parametrize("build", [
    "gcc",
    "gcc -fuse-ld=gold",
    "gcc -fuse-ld=lld",
    "gcc -fuse-ld=mold",
    "gcc -fno-pie -no-pie",
    "gcc -static",
    "gcc -flto",
    "gcc -gdwarf-4",
    "gcc -gz",
    "gcc -gsplit-dwarf",
    "gcc -gsplit-dwarf -gdwarf-4",
    f"gcc {UNUSED}",
    f"gcc {UNUSED} -gdwarf-4 -fuse-ld=gold",
    "clang",
    "clang -gdwarf-4 -fuse-ld=mold",
    "clang -flto -fuse-ld=lld",
    f"clang {UNUSED} -fuse-ld=lld",
])
def test_every_build_has_the_same_function_line_and_callers(bench, build):
    compiler, *flags = build.split()
    record(bench, bench.build(HOT, *flags, compiler=compiler))
    expect_lines(bench)
    expect_callers(bench, CALLS + ("churn",))


def test_without_g_there_are_functions_and_the_remedy(bench):
    record(bench, bench.build(HOT, "-g0"))
    expect_functions_only(bench, "-g")
    expect_callers(bench, CALLS)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_dwo_file_that_is_rebuilt_or_gone_is_not_used(bench, compiler):
    record(bench, build_split(bench, compiler))
    expect_lines(bench)
    build_split(bench, compiler, "-DSHIFTED")
    for _ in "rebuilt", "gone":
        assert hottest(bench)["function"] == "kernel"
        row(bench.report("--lines"), line=line_of(HEADER, "HOT"))
        assert "symbols_hot.dwo, which is gone" in warnings(bench)
        (bench.folder / "symbols_hot.dwo").unlink(missing_ok=True)


@pytest.mark.parametrize("identity", ["sha1", "none"])
def test_a_debug_link_leads_to_the_right_file_only(bench, identity):
    flag = f"-Wl,--build-id={identity}"
    program = bench.build(HOT, flag)
    debug = split_off_debug_file(bench, program)
    record(bench, program)
    expect_lines(bench)

    (bench.folder / ".debug").mkdir()
    hidden = debug.rename(bench.folder / ".debug" / debug.name)
    split_off_debug_file(
        bench, bench.build(HOT, flag, "-DSHIFTED", output="other"))
    expect_lines(bench)

    hidden.unlink()
    expect_functions_only(bench, "app.debug", "RANKPROF_DEBUG_DIRS")


def test_a_build_id_folder_serves_even_when_the_binary_is_gone(bench):
    program = bench.build(HOT)
    digits = build_id(bench, program)
    folder = bench.folder / "debug" / ".build-id" / digits[:2]
    folder.mkdir(parents=True)
    debug = split_off_debug_file(bench, program, link=False)
    debug.rename(folder / f"{digits[2:]}.debug")
    record(bench, program)
    env = {"RANKPROF_DEBUG_DIRS": f"/nonexistent::{bench.folder}/debug"}
    expect_lines(bench, env=env)

    program.unlink()
    shutil.rmtree(bench.folder / "prof.out" / "modules")
    expect_lines(bench, env=env)


@pytest.mark.skipif(not shutil.which("dwz"), reason="dwz is not installed")
def test_what_dwz_shares_between_binaries_is_found(bench):
    program = bench.build(HOT)
    other = bench.build(HOT, "-O1", output="other")
    bench.run("dwz", "-m", "shared.debug", program, other)
    record(bench, program)
    expect_lines(bench)
    other.rename(bench.folder / "shared.debug")
    expect_functions_only(bench, "shared.debug")


@pytest.mark.parametrize("identity", ["sha1", "none"])
def test_a_changed_binary_never_lends_its_lines(bench, identity):
    flag = f"-Wl,--build-id={identity}"
    program = bench.build(HOT, flag)
    record(bench, program)
    before = row(bench.report("--functions"), function="kernel")["line"]
    assert before == line_of(HOT, "double kernel")

    def expect_old_build():
        expect_lines(bench)
        now = row(bench.report("--functions"), function="kernel")
        assert now["line"] == before

    other = bench.build(HOT, flag, "-DSHIFTED", output="other")
    bench.run("cp", other, program)
    expect_old_build()
    program.rename(bench.folder / "moved")
    expect_old_build()
    bench.build(HOT, flag, "-DSHIFTED")
    expect_old_build()

    # A copy of the profile has new modification times.
    modules = bench.folder / "prof.out" / "modules"
    for saved in modules.iterdir():
        os.utime(saved)
    expect_old_build()

    shutil.rmtree(modules)
    assert hottest(bench)["function"] == "[symbols_hot]"
    assert "the build that ran is no longer at" in warnings(bench)


def test_a_damaged_saved_copy_gives_way_to_the_original(bench):
    program = bench.build(HOT)
    record(bench, program)
    saved = bench.folder / "prof.out" / "modules" / build_id(bench, program)
    start = saved.read_bytes()[:4096]
    saved.unlink()
    saved.write_bytes(start)
    expect_lines(bench)


def test_no_debuginfod_server_is_asked(bench):
    program = bench.build(HOT)
    split_off_debug_file(bench, program).unlink()
    with socket.create_server(("127.0.0.1", 0)) as server:
        env = {"DEBUGINFOD_URLS":
               f"http://127.0.0.1:{server.getsockname()[1]}",
               "DEBUGINFOD_CACHE_PATH": str(bench.folder / "cache"),
               "DEBUGINFOD_TIMEOUT": "1", "no_proxy": "127.0.0.1"}
        bench.profile_whole("-F", 2000, program, env=env)
        assert hottest(bench, env=env)["function"] == "kernel"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("section", ["info", "abbrev", "line"])
def test_damaged_dwarf_costs_one_module_its_lines(bench, section):
    library = bench.build("symbols_library.c", "-shared", "-fPIC",
                          output="libwork.so")
    (bench.folder / "junk").write_bytes(b"\xf7" * 300)
    bench.run("objcopy", f"--update-section=.debug_{section}=junk", library)
    record(bench, bench.build("symbols_client.c", library))
    assert hottest(bench)["function"] == "internal"
    line = row(bench.report("--lines"), function="main",
               line=line_of("symbols_client.c", "return exported"))
    assert line["library_s"] > 0.9 * hottest(bench)["self_s"]
    assert "libwork.so has debug information that is damaged" in warnings(
        bench)
