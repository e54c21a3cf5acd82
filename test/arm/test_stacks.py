"""Call paths on aarch64 are right, or marked as unknown, and are named on another architecture."""
import shutil
from collections import Counter

import pytest
from pytest import approx

from harness import Bench, measured
from machine import HERE

UNKNOWN = "[unknown]"
# An instruction takes 16 ns, so that samples come quickly.
SIGNING = {"cpu": "max,pauth-impdef=on", "shift": 4}
A64FX = {"cpu": "a64fx", "shift": 4}
# For tests of shares, which lost samples would skew.
GIVE_WAY = HERE / "give_way.c"
SVE = "-march=armv8.2-a+sve"
BUILDS = {
    "standard": ["-mbranch-protection=standard"],
    "leaf+b-key": ["-mbranch-protection=pac-ret+leaf+b-key", "-march=armv8.3-a", "-no-pie",
                   "-fomit-frame-pointer"],
    "clang": ["-mbranch-protection=pac-ret"],
}


def seconds(stacks, *names):
    """Of the paths that hold all these functions."""
    return sum(s for path, s in stacks.items() if set(names) <= set(path))


def build(arm, source, kind, *flags):
    if kind != "clang":
        return arm.build(source, *BUILDS[kind], *flags)
    return Bench.build(arm, source, "--target=aarch64-linux-gnu", "-fuse-ld=lld", *BUILDS[kind],
                       *flags, compiler="clang")


@pytest.fixture(scope="module", params=BUILDS)
def frames(request, new_arm):
    arm = new_arm(**SIGNING)
    program = build(arm, "arm_frames.c", request.param, "-fno-builtin", GIVE_WAY)
    done = arm.profile("-F", 1500, program)
    assert measured(done.stdout)["signs"] == 1
    arm.paths = arm.stacks()
    return arm


@pytest.mark.parametrize("function, inside", [
    ("leaf", [()]),
    ("short_calls", [(), ("wrapped",), ("wrapped", "tiny")]),
    ("through_plt", [(), ("labs@plt",), ("labs",)]),
    ("in_vdso", [(), ("clock_gettime@plt",), ("clock_gettime",),
                 ("clock_gettime", "__kernel_clock_gettime")]),
    ("with_alloca", [("leaf",)]),
    ("awaits_signal", [("interrupted", "__kernel_rt_sigreturn", "in_handler", "leaf")]),
    ("no_cfi", [()]),
    ("lying_cfi", [()]),
    ("calling_no_cfi", [("no_cfi",)]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_callers_get_their_shares(frames, function, inside):
    def under(caller):
        return sum(s for path, s in frames.paths.items() for rest in inside
                   if path[0] == "_start" and path[3:] == ("main", caller, function, *rest))

    often, seldom = under(function + "_often"), under(function + "_seldom")
    assert seldom > 0.005
    assert often / (often + seldom) == approx(0.75, abs=0.05)
    assert often > 0.9 * seconds(frames.paths, function + "_often")


def test_no_path_is_cut_or_skips_a_frame(frames):
    assert seconds(frames.paths, UNKNOWN) < 0.002
    for callee, caller in ("wrapped", "short_calls"), ("labs@plt", "through_plt"):
        assert seconds(frames.paths, callee) > 0
        assert all(path[-2] == caller for path in frames.paths if path[-1] == callee)


def test_a_thread_reaches_its_root(frames):
    [path] = [path for path in frames.paths if path[-1] == "in_thread"]
    assert len(path) == 3 and UNKNOWN not in path


def test_mapping_symbols_are_no_functions(frames):
    assert "$d" in frames.run("aarch64-linux-gnu-readelf", "-s", "arm_frames").stdout
    assert not any(name.startswith("$") for path in frames.paths for name in path)


def test_system_libraries_travel_with_the_profile(frames):
    assert not any("has no names" in line for line in frames.text().stdout.splitlines())
    assert seconds(frames.paths, "__libc_start_main") > 0


def test_a_library_is_never_taken_from_this_machine(new_arm):
    arm = new_arm(**SIGNING)
    name = "libm.so.6"
    ours = arm.run("gcc", f"-print-file-name={name}").stdout.strip()
    theirs = next((arm.machines.rig / "sysroot").glob(f"**/lib/aarch64-linux-gnu/{name}"))
    arm.build("plugin.c", "-shared", "-fPIC", "-DNAME=on_arm", output=name)
    arm.profile("-F", 1000, arm.build("plugin_host.c", GIVE_WAY), f"./{name}", 0.05)
    shutil.rmtree(arm.folder / "prof.out/modules")
    copy = arm.folder / "tree" / arm.folder.relative_to("/")
    copy.mkdir(parents=True)
    shutil.move(arm.folder / name, copy)
    shutil.copy(ours, arm.folder / name)

    done = arm.text("--functions")
    assert f"[{name}]" in done.stdout and "RANKPROF_DEBUG_DIRS" in done.stdout + done.stderr
    for folder in arm.folder / "tree", copy:
        done = arm.text("--functions", env={"RANKPROF_DEBUG_DIRS": f"{folder}:{theirs.parent}"})
        assert "on_arm" in done.stdout and "libc.so.6 has no names" not in done.stdout + done.stderr


@pytest.mark.parametrize("kind", BUILDS)
def test_blocked_leaves_have_their_callers_or_a_gap(new_arm, kind):
    # A faster guest: a sleep gets no path if the recorder's first looks take half a second.
    arm = new_arm(**{**SIGNING, "shift": 1})
    arm.profile(build(arm, "arm_blocked.c", kind), user="user", paranoid=2)
    stacks = arm.stacks()
    assert seconds(stacks, "decoy") < 0.05
    for ending in (("in_library", "nanosleep", "clock_nanosleep"), ("in_leaf", "syscall"),
                   ("by_tail_call", "syscall"), ("over_leftovers", "syscall")):
        found = sum(s for path, s in stacks.items() if path[2:] == ("start", "choose", *ending))
        assert found == approx(0.6, abs=0.2), ending
    # Three threads sleep under alloca, and one in a function that was called through a pointer.
    assert seconds(stacks, UNKNOWN, "syscall") == approx(4 * 0.6, abs=0.5)


@pytest.mark.parametrize("kind", ["standard", "leaf+b-key"])
def test_sve_frames_at_two_lengths_and_after_a_change(new_arm, kind):
    arm = new_arm(**A64FX)
    build(arm, "arm_sve.c", kind, SVE, GIVE_WAY)
    runs = {"16": (16, 16), "64": (64, 64), "shrunk": (64, 16), "grown": (16, 64)}
    done = arm.guest("\n".join(
        f"echo {first} >/proc/sys/abi/sve_default_vector_length; "
        f"prof-run -F 700 -o {name} ./arm_sve {then}" for name, (first, then) in runs.items())
        + "; echo 64 >/proc/sys/abi/sve_default_vector_length")
    assert [float(word) for word in done.stdout.split()[1::2]] == [16, 64, 16, 64]
    for name, (first, then) in runs.items():
        callers = Counter()
        for path, s in arm.stacks(name).items():
            if "scaled" in path:
                callers[path[3 if path[0] == "_start" else 0:path.index("scaled")]] += s
        total = sum(callers.values())
        often, seldom = (callers.pop(("main", *["nest"] * 21, caller), 0)
                         for caller in ("often", "seldom"))
        cut = callers.pop((UNKNOWN,), 0)
        assert total > 0.015 and sum(callers.values()) < 0.04 * total, (name, callers)
        assert often < 0.82 * total and seldom < 0.32 * total, name
        # Without frame pointers, a length below the longest can be left in doubt.
        if first == then and (first == 64 or "-fomit-frame-pointer" not in BUILDS[kind]):
            assert cut < 0.04 * total, name


def test_guarded_stubs_are_named(new_arm):
    """Debian's C library cannot run with these guards, so the machine is one that ignores them."""
    arm = new_arm(**A64FX)
    arm.profile("-F", 1000, arm.build("arm_frames.c", "-fno-builtin", "-no-pie", GIVE_WAY,
                                      "-Wl,-z,force-bti,-z,pac-plt"))
    stacks = arm.stacks()
    assert seconds(stacks, "labs@plt") == seconds(stacks, "main", "through_plt", "labs@plt") > 0.005
    assert seconds(stacks, "through_plt", "arm_frames@plt") < 0.002


def test_callers_beyond_a_frame_of_a_megabyte(new_arm):
    arm = new_arm(**SIGNING)
    program = build(arm, "alternation.c", "standard", "-fstack-clash-protection", GIVE_WAY)
    arm.profile("-F", 1000, program, 100000, 100000)
    stacks = arm.stacks()
    assert seconds(stacks, "A", "mid", "f") == approx(seconds(stacks, "f"), rel=0.02)
    assert seconds(stacks, "B", "mid", "g") == approx(seconds(stacks, "g"), rel=0.02)
    assert seconds(stacks, "main", "mid") > 0.7 * seconds(stacks, "mid") > 0.4


def test_a_large_function_with_alloca_does_not_stall_the_recorder(new_arm):
    arm = new_arm(**A64FX)
    done = arm.profile(arm.build("arm_many_calls.c"), user="user", paranoid=2)
    found = seconds(arm.stacks(), "main", "many_calls", "waits", "syscall")
    assert found == approx(measured(done.stdout)["slept"], rel=0.3)


@pytest.fixture(scope="module")
def by_clang(new_arm):
    arm = new_arm(**A64FX)
    Bench.build(arm, "arm_clang.c", "--target=aarch64-linux-gnu", "-fuse-ld=lld", GIVE_WAY,
                compiler="clang")
    arm.profile("-F", 1000, "./arm_clang")
    return arm.stacks()


@pytest.mark.parametrize("function", ["switches", "frameless"])
def test_clangs_switches_and_long_frameless_blocks_keep_their_callers(by_clang, function):
    assert seconds(by_clang, function) > 0.02
    assert {path[3:] for path in by_clang if path[-1] == function} == {("main", "driver", function)}
