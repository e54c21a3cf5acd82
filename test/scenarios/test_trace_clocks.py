"""A real trace, whose ranks are then given other hosts and wrong clocks. The original is the truth.

test/trace/clocks.c has many hosts, wander, and hosts that hardly talk.
"""
import re
import shutil
import statistics
from collections import defaultdict

import pytest

from harness import Bench, mpirun
from skew import Host, move_ranks

ROUNDS = 400
# Ranks 0 and 1 stay together. The drift is that of an hour, in a run of a fraction of a second.
HOSTS = [Host("-a", 0, 0), Host("-a", 0, 0), Host("-b", -3600.25, 4e-3), Host("-c", 7.5, -2e-3)]
EVENT = re.compile(r"(MPI_SEND|MPI_RECV|MPI_COLLECTIVE_BEGIN|MPI_COLLECTIVE_END) +(\d+) +(\d+)")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("clocks"))
    program = bench.build("mpi_ring.c", compiler="mpicc.openmpi")
    bench.profile("--trace", "-o", "true", program, ROUNDS, 0.01,
                  launcher=[*mpirun("openmpi", len(HOSTS)), "--mca", "mpi_yield_when_idle", "1"])
    shutil.copytree(bench.folder / "true", bench.folder / "skewed")
    move_ranks(bench.folder / "skewed", HOSTS)
    return bench


@pytest.fixture(scope="module")
def times(run):
    """For each profile and kind of event, each rank's times in seconds, as otf2-print has them."""
    if not shutil.which("otf2-print"):
        pytest.skip("otf2-print (otf2-tools) is not installed")
    found = {}
    for profile in "true", "skewed":
        run.text("--export", "otf2", "-o", f"{profile}.otf2", profile)
        [anchor] = (run.folder / f"{profile}.otf2").glob("*.otf2")
        events = defaultdict(lambda: defaultdict(list))
        for kind, location, time in EVENT.findall(run.run("otf2-print", anchor).stdout):
            events[kind][int(location)].append(int(time) / 1e9)
        found[profile] = {kind: [lists[location] for location in sorted(lists)]
                          for kind, lists in events.items()}
    return found


def delays(events, sender):
    receives = events["MPI_RECV"][(sender + 1) % len(HOSTS)]
    assert len(receives) == len(events["MPI_SEND"][sender]) == ROUNDS
    return [got - sent for sent, got in zip(events["MPI_SEND"][sender], receives)]


def test_the_ranks_are_on_three_hosts(run):
    assert [r["ranks"] for r in run.report("--nodes", "skewed")["rows"]] == [2, 1, 1]


def test_nothing_arrives_before_it_was_sent(times):
    events = times["skewed"]
    assert all(min(delays(events, sender)) >= 0 for sender in range(len(HOSTS)))
    # The barrier and the reductions. MPI_Finalize need not wait.
    for number in range(1 + ROUNDS):
        assert (max(rank[number] for rank in events["MPI_COLLECTIVE_BEGIN"])
                <= min(rank[number] for rank in events["MPI_COLLECTIVE_END"]))


def test_clocks_are_out_by_less_than_a_usual_message_takes(times):
    usual = max(statistics.median(delays(times["true"], sender)) for sender in range(len(HOSTS)))
    for sender in range(len(HOSTS)):
        errors = [abs(found - true) for found, true
                  in zip(delays(times["skewed"], sender), delays(times["true"], sender))]
        assert statistics.median(errors) < usual


def test_the_critical_path_keeps_its_length(run):
    true, skewed = (
        sum(r["path_s"] for r in run.report("--critical-path", "--top", 0, name)["rows"])
        for name in ("true", "skewed"))
    assert skewed == pytest.approx(true, rel=0.05)


def test_a_window_warns_that_its_shares_go_by_the_calendars(run):
    true, skewed = (" ".join(run.report("--waits", "--time", "0:1000", name)["quality"]["warnings"])
                    for name in ("true", "skewed"))
    assert "calendars differ" not in true
    [differ] = re.findall(r"calendars differ by ([\d.]+) s", skewed)
    assert float(differ) == pytest.approx(HOSTS[3].skew - HOSTS[2].skew, abs=0.1)
