"""Call paths are right, or marked as unknown."""
import errno
import os

import pytest
from pytest import approx

from harness import Bench, line_of, measured, row, tolerance

UNKNOWN = "[unknown]"


def seconds(stacks, *names):
    """Of the paths that hold all these functions."""
    return sum(s for path, s in stacks.items() if set(names) <= set(path))


def test_callers_beyond_a_large_automatic_array(bench):
    bench.profile_whole("-F", 1000, bench.build(
        "automatic_array.f90", "-fstack-arrays", "-fno-inline",
        "-fno-optimize-sibling-calls"))
    stacks = bench.stacks()
    hot = seconds(stacks, "layers::hot")
    assert seconds(stacks, "layers::hot", "layers::with_array") == approx(hot)
    cut = seconds(stacks, "layers::hot", UNKNOWN) / hot
    assert cut < 0.25
    for caller, share in ("layers::early", 2 / 3), ("layers::late", 1 / 3):
        found = seconds(stacks, "layers::hot", caller) / hot
        assert share - cut - 0.04 < found < share + 0.04


def test_deep_recursion_counts_once(bench):
    bench.profile_whole("-F", 1000, bench.build("recursion.c"), 500)
    stacks = bench.stacks()
    whole = {path: s for path, s in stacks.items()
             if "bottom" in path and UNKNOWN not in path}
    assert sum(whole.values()) > 0.7 * seconds(stacks, "bottom")
    assert all(path.count("descend") == 500 and "main" in path
               for path in whole)
    descend = row(bench.report("--functions"), function="descend")
    assert descend["total_s"] == approx(0.5, abs=0.05)


def test_recursion_beyond_the_limit_is_marked(bench):
    bench.profile(bench.build("recursion.c"), 5000)
    paths = [path for path in bench.stacks() if "bottom" in path]
    assert paths and all(path[0] == UNKNOWN for path in paths)


# On another core than the program's, the recorder races it, and a busy core wakes it late.
@pytest.mark.parametrize("pinned", [pytest.param(False, marks=pytest.mark.alone), True])
@pytest.mark.parametrize("turns", [(300, 300), (50000, 50000), (200000, 10000),
                                   (2000000, 2000000)], ids=str)
def test_no_path_that_never_existed(bench, turns, pinned):
    pin = ["taskset", "-c", min(os.sched_getaffinity(0))] if pinned else []
    bench.profile_whole("-F", 1000, bench.build("alternation.c"), *turns, launcher=pin)
    stacks = bench.stacks()
    leaves = seconds(stacks, "mid", "f") + seconds(stacks, "mid", "g")
    assert leaves > 0.6
    real = [("main", "A", "mid", "f"), ("main", "B", "mid", "g"),
            (UNKNOWN, "mid", "f"), (UNKNOWN, "mid", "g")]
    invented = sum(s for path, s in stacks.items()
                   if path[-1] in ("f", "g") and path[-4:] not in real)
    assert invented < 0.01 * leaves


def test_copy_grows_over_frames_that_change(bench):
    program = bench.build("alternation.c", "-DFRAME=40000")
    bench.profile_whole("-F", 1000, program, 300, 300)
    stacks = bench.stacks()
    assert seconds(stacks, "A", "g") + seconds(stacks, "B", "f") < 0.008
    assert seconds(stacks, "A", "f") + seconds(stacks, "B", "g") > 0.65


def test_unreadable_memory_cuts_deep_stacks_and_says_so(bench):
    refuse = [bench.build("refuse.c"), "process_vm_readv", errno.EPERM]
    done = bench.profile(bench.build("alternation.c"), 1000, 1000,
                         launcher=refuse)
    assert "memory may not be read" in done.stderr
    stacks = bench.stacks()
    assert seconds(stacks, UNKNOWN, "mid", "f") == approx(seconds(stacks, "f"))
    assert seconds(stacks, "f") > 0.2


@pytest.fixture(scope="module", params=["bfd", "gold", "lld", "mold"])
def odd(request, tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("odd"))
    bench.profile_whole("-F", 2000, bench.build("odd_frames.c", "-fno-builtin", "-Wl,-z,norelro",
                                                f"-fuse-ld={request.param}"))
    return bench.stacks()


@pytest.mark.parametrize("leaf", ["no_cfi", "lying_cfi"])
def test_assembly_has_its_caller_and_not_a_stale_one(odd, leaf):
    assert seconds(odd, leaf) == approx(0.15, abs=0.03)
    assert seconds(odd, leaf, "decoy") < 0.002
    assert seconds(odd, leaf, "calls_" + leaf, "main") > 0.12


@pytest.mark.parametrize("leaf, callers", [
    ("labs@plt", ["calls_plt"]),
    ("in_handler", ["raises_signal", "raise"]),
    ("below_realigned", ["realigned"]),
])
def test_unusual_frames_unwind(odd, leaf, callers):
    assert seconds(odd, leaf) > 0.02
    assert seconds(odd, leaf, *callers, "main", "_start") == approx(
        seconds(odd, leaf))


def test_vdso_is_named_and_unwinds(odd):
    inside = sum(s for path, s in odd.items() if "calls_vdso" in path
                 and ("vdso" in path[-1] or "clock_gettime" in path[-1])
                 and path[0] == "_start" and path[-1] != "calls_vdso")
    assert inside > 0.02
    assert seconds(odd, UNKNOWN) < 0.01


def test_blas_is_charged_to_its_two_callers(bench):
    program = bench.build("blas_callers.c", "-lopenblas")
    own = measured(bench.profile_whole("-F", 1000, program,
                                       env={"OPENBLAS_NUM_THREADS": "1"}).stdout)
    top = max(bench.report("--functions")["rows"], key=lambda r: r["cpu_s"] or 0)
    assert "openblas" in top["module"]
    lines = bench.report("--lines")
    found = {name: row(lines, line=line_of("blas_callers.c", "/* " + name))
             ["library_s"] for name in own}
    assert sum(found.values()) > 0.85 * sum(own.values())
    share = own["often"] / sum(own.values())
    assert found["often"] / sum(found.values()) == approx(
        share, abs=tolerance(share, 700))


def test_libraries_at_one_address_and_of_one_name(bench):
    for name in "alpha", "beta":
        (bench.folder / name).mkdir()
        bench.build("plugin.c", "-shared", "-fPIC", f"-DNAME={name}",
                    output=f"{name}/libplugin.so")
    own = measured(bench.profile_whole(
        "-F", 1000, bench.build("plugin_host.c", "-ldl"),
        "alpha/libplugin.so", 0.2, "beta/libplugin.so", 0.4).stdout)
    assert own["alpha/libplugin.so"] == own["beta/libplugin.so"]
    functions = bench.report("--functions")
    alpha, beta = (row(functions, function=name) for name in ("alpha", "beta"))
    assert alpha["total_s"] == approx(0.2, abs=0.03)
    assert beta["total_s"] == approx(0.4, abs=0.03)
    assert "alpha" in alpha["module"] and "beta" in beta["module"]


@pytest.mark.parametrize("flags", [["-fno-asynchronous-unwind-tables"],
                                   ["-static"]], ids=str)
def test_other_sources_of_cfi(bench, flags):
    bench.profile(bench.build("ending.c", *flags), 0, 0.2)
    stacks = bench.stacks()
    assert seconds(stacks, "_start", "main", "work") == approx(0.2, abs=0.03)


def test_a_huge_frame_just_below_main_costs_no_stack(bench):
    bench.profile(bench.build("huge_main.f90", "-frecursive", "-fno-inline"))
    stacks = bench.stacks()
    # Its calls of cpu_time can take a third of the 0.3 s, and have no path for an ordinary user.
    assert seconds(stacks, "huge_main") > 0.8 * (0.3 - seconds(stacks, "[kernel]")) > 0
    assert seconds(stacks, "huge_main", UNKNOWN) == 0
