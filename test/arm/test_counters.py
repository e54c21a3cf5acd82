"""Counters of the emulated A64FX, on loops whose length is known from their text.

An instruction takes one cycle and 1 ns there. Only cycles and instructions ever count.
"""
import pytest

from harness import line_of, row, tolerance, warnings

TURN = 2  # instructions
# The loader and the C library add some 90 000 instructions, a quarter of what is allowed.
FIRST, SECOND = 150_000_000, 50_000_000
LENGTH = TURN * (FIRST + SECOND)


def record(arm, events, *arguments):
    """As an ordinary user, at the level that most clusters have."""
    return arm.profile("-e", events, arm.build("arm_loops.c"), *arguments, user="user", paranoid=2)


def totals(arm):
    return {counter["event"]: counter for counter in arm.report("--counters")["rows"]}


@pytest.fixture(scope="module")
def loops(new_arm):
    arm = new_arm()
    done = record(arm, "cycles,instructions", "alternate", 1, FIRST, SECOND)
    assert done.stdout == "finished\n" and not warnings(done.stderr)
    return arm


@pytest.mark.parametrize("event", ["cycles", "instructions"])
def test_a_loop_of_known_length_is_counted(loops, event):
    counter = totals(loops)[event]
    assert LENGTH <= counter["total"] <= 1.001 * LENGTH
    assert not counter["scaled"]
    assert row(loops.report("--ranks"), rank=0)["events"][event] == counter["total"]


def test_ipc(loops):
    assert totals(loops)["ipc"]["total"] == pytest.approx(1, rel=0.001)


def test_cycles_go_to_two_functions_and_their_lines(loops):
    functions, lines = loops.report("--functions"), loops.report("--lines")
    for name, turns in ("first", FIRST), ("second", SECOND):
        line = line_of("arm_loops.c", f"the {name} loop")
        for found in row(functions, function=name), row(lines, line=line):
            assert found["events"]["cycles"] == pytest.approx(TURN * turns, abs=0.02 * LENGTH)


def test_stacks_reach_main(loops):
    stacks = loops.stacks()
    whole = sum(seconds for path, seconds in stacks.items()
                if path[-3:-1] == ("main", "alternate") and path[-1] in ("first", "second"))
    assert whole == pytest.approx(LENGTH / 1e9, rel=0.03)


def test_functions_that_take_turns_every_50_microseconds(arm):
    # With the calls a round is 100 000 cycles, and a round period would fall into step with it.
    # So does a random one now and then, until it is drawn again; each process draws its own.
    processes, rounds, first, second = 10, 500, 37_497, 12_499
    command = f"./{arm.build('arm_loops.c').name} alternate {rounds} {first} {second}"
    arm.profile("-e", "cycles", "sh", "-c", "; ".join([command] * processes),
                user="user", paranoid=2)
    functions = arm.report("--functions")
    both = [row(functions, function=name) for name in ("first", "second")]
    ours = [found["events"]["cycles"] for found in both]
    assert sum(ours) == pytest.approx(TURN * processes * rounds * (first + second), rel=0.02)
    samples = sum(found["events_samples"]["cycles"] for found in both)
    assert samples > 100
    assert ours[0] / sum(ours) == pytest.approx(0.75, abs=tolerance(0.75, samples))


def test_more_events_than_counters_are_scaled_and_marked(arm):
    # Equal codes would share a counter. The kernel ignores a code's bits from the 16th up.
    events = [f"r{n << 16 | 0x11:x}" for n in range(14)]
    record(arm, ",".join(events), "alternate", 1, FIRST, SECOND)
    found = totals(arm)
    for event in events:
        assert found[event]["scaled"]
        assert found[event]["total"] == pytest.approx(LENGTH, rel=0.01)
    # This CPU has nine counters.
    assert sum(found[event]["counted"] for event in events) == pytest.approx(9, abs=0.2)
    assert "scaled" in arm.text("--counters").stdout


@pytest.mark.parametrize("absent", [
    pytest.param(["flops", "branch-misses", "r80c0"], id="open but never count"),
    pytest.param(["cache-misses", "LLC-load-misses"], id="do not open"),
])
def test_what_cannot_be_counted_is_not_measured(arm, absent):
    done = record(arm, ",".join(["cycles", *absent]), "alternate", 1, 20_000_000, 1)
    [warning] = warnings(done.stderr)
    assert "not measured" in warning and done.stdout == "finished\n"
    found, first = totals(arm), row(arm.report("--functions"), function="first")
    assert found["cycles"]["total"] == pytest.approx(TURN * 20_000_000, rel=0.01)
    assert first["self_s"] > 0.03
    screen = arm.text("--counters").stdout.splitlines()
    for event in absent:
        assert event in warning
        assert found[event]["total"] is None and first["events"].get(event) is None
        assert any(event in line and "not measured" in line for line in screen)


def test_all_groups_at_once(arm):
    record(arm, "ipc,flops,cache,branch,vector,memory", "alternate", 1, FIRST, 1)
    found = {name: counter["total"] for name, counter in totals(arm).items()}
    assert {"gflops", "l1d-misses", "memory-bytes"} <= found.keys()
    assert {name: total for name, total in found.items() if total is not None} == pytest.approx(
        {"cycles": TURN * FIRST, "instructions": TURN * FIRST, "ipc": 1}, rel=0.01)


def test_papi_libpfm4_and_raw_names_count_the_same(arm):
    record(arm, "PAPI_TOT_CYC,PAPI_TOT_INS,CPU_CYCLES,INST_RETIRED,r8", "alternate", 1, FIRST, 1)
    found = [counter["total"] for counter in totals(arm).values() if counter["kind"] == "event"]
    assert found == pytest.approx([TURN * FIRST] * 5, rel=0.001)


def test_each_thread_has_its_own_total(arm):
    done = record(arm, "instructions", "threads", 20_000_000, 40_000_000, 80_000_000)
    threads = arm.report("--threads")["rows"]
    counts = sorted(thread["events"]["instructions"] for thread in threads)
    assert len(done.stdout.splitlines()) == 3
    assert counts[0] < 1_000_000  # the main thread only waits
    assert counts[1:] == pytest.approx([TURN * 20e6, TURN * 40e6, TURN * 80e6], rel=0.01)
