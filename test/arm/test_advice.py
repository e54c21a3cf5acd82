"""An ordinary user on Debian's kernel, whose perf_event_paranoid of 3 forbids every event."""
import re

import pytest

from harness import row, warnings

PROGRAM = ["alternate", 1, 10_000_000, 1]


def advised_level(text):
    assert "kernel.perf_event_paranoid is 3" in text
    [level] = set(re.findall(r"sysctl kernel\.perf_event_paranoid=(\d)", text))
    assert level == "2"  # the least that the administrator must give
    return level


@pytest.mark.parametrize("flags", [[], ["-e", "cycles"]], ids=["timer", "events"])
def test_a_run_goes_on_and_its_advice_works(arm, flags):
    command = [*flags, arm.build("arm_loops.c"), *PROGRAM]
    done = arm.profile(*command, user="user")
    [warning] = warnings(done.stderr)
    assert done.stdout == "finished\n"
    advised_level(" ".join(arm.report()["quality"]["warnings"]))
    if flags:
        assert row(arm.report("--counters"), event="cycles")["total"] is None

    done = arm.profile("-o", "after", *command, user="user", paranoid=advised_level(warning))
    assert not warnings(done.stderr)
    first = row(arm.report("--functions", "after"), function="first")
    assert first["self_s"] > 0.01
    if flags:
        assert first["events"]["cycles"] == pytest.approx(20_000_000, rel=0.1)


def test_check(arm):
    done = arm.profile("--check", "-e", "cycles", user="user", status=1)
    done = arm.profile("--check", "-e", "cycles", user="user", paranoid=advised_level(done.stdout))
    assert re.search(r"^ok .*cycles", done.stdout, re.MULTILINE)


def test_list_events(arm):
    done = arm.profile("--list-events", user="user", status=None)
    level = advised_level(done.stdout + done.stderr)
    assert "cycles" not in done.stdout

    listed = arm.profile("--list-events", user="user", paranoid=level).stdout
    here, absent = (set(part.split()) for part in listed.split("Not here", 1))
    assert "A64FX" in listed
    assert {"ipc", "cycles", "instructions", "page-faults", "PAPI_TOT_CYC"} <= here
    # The first two open and never count. The kernel refuses the third.
    assert {"flops", "branch-misses", "cache-misses"} <= absent - here
