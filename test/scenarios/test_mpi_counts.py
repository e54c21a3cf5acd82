"""Calls, bytes and peers are what the programs' own ledgers say (test/programs/mpi_ledger.h)."""
import re
from collections import Counter, defaultdict

import pytest

from harness import MPIS, PROF_RUN, PROGRAMS, Bench, mpirun

# A program's ranks, and its functions, each of which tries one thing.
CASES = {
    "mpi_messages.c": (2, [
        "main", "blocking", "send_modes", "start_four", "completions", "many_requests",
        "persistent", "matched_probes", "null_process", "cancelled", "derived_types",
        "size_classes", "errors", "paused", "large_counts"]),
    "mpi_collectives.c": (3, [
        "main", "rooted", "symmetric", "in_place", "neighbourhoods", "intercommunicator",
        "communicators", "ring", "large_counts"]),
    "mpi_windows_files.c": (2, ["main", "one_sided", "files", "files_in_two_steps"]),
}
OPEN = -1


class Recording:
    """One run of a program, and its ledgers."""

    def __init__(self, folder, mpi, source):
        self.bench, self.source = Bench(folder), source
        ranks, _ = CASES[source]
        # Unoptimized, so that like calls on different lines stay apart.
        program = self.bench.build(source, "-O0", compiler=f"mpicc.{mpi}")
        self.bench.run(*mpirun(mpi, ranks), PROF_RUN, program)
        self.calls = {}
        self.flows = defaultdict(list)
        for rank in range(ranks):
            for line in (folder / f"ledger.{rank}").read_text().splitlines():
                kind, *words = line.split()
                if kind == "call":
                    caller, function, number, *figures = words
                    self.calls[caller, int(number), function, rank] = tuple(map(int, figures))
                else:
                    self.flows[kind].append((rank, *map(int, words)))
        self.sites = self.report("--mpi-sites", "--per-rank")

    def report(self, *arguments):
        """Without the rows that have only sampled time, of functions that are never counted."""
        report = self.bench.report(*arguments)
        return {**report, "rows": [r for r in report["rows"] if not r.get("sampled")]}

    def counted(self):
        """As `calls`. A macro of the program's can put several sites on one line."""
        sums = defaultdict(lambda: (0, 0, 0))
        for r in self.sites["rows"]:
            key = r["caller"], r["line"], r["function"], r["rank"]
            figures = r["calls"], r["bytes_sent"] or 0, r["bytes_received"] or 0
            sums[key] = tuple(a + b for a, b in zip(sums[key], figures))
        return dict(sums)


@pytest.fixture(scope="module", params=MPIS)
def recorded(request, tmp_path_factory):
    made = {}

    def recording(source):
        if source not in made:
            made[source] = None
            made[source] = Recording(tmp_path_factory.mktemp("mpi"), request.param, source)
        assert made[source], "the recording failed in an earlier test"
        return made[source]
    recording.mpi = request.param
    return recording


@pytest.mark.parametrize("source, case", [
    (source, case) for source, (_, cases) in CASES.items() for case in cases])
def test_each_site_has_its_calls_and_bytes(recorded, source, case):
    if case == "large_counts" and recorded.mpi == "openmpi":
        pytest.skip("Open MPI 4 has no large-count functions")
    run = recorded(source)
    expected = {key: figures for key, figures in run.calls.items() if key[0] == case}
    assert expected
    counted = run.counted()
    wrong = [f"{key}: {counted.get(key)}, not {figures}" for key, figures in expected.items()
             if key not in counted
             or any(want not in (got, OPEN) for want, got in zip(figures, counted[key]))]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("source", CASES)
def test_nothing_else_is_counted(recorded, source):
    """Neither the library's own calls nor those of a pause. Local ones, like MPI_Cancel, may be."""
    run = recorded(source)
    lines = (PROGRAMS / source).read_text().splitlines()
    in_ledger = {function for _, _, function, _ in run.calls}
    assert {caller for caller, *_ in run.calls} <= set(CASES[source][1])
    assert run.sites["quality"]["mpi_counted"] is True
    for key, (_, sent, received) in run.counted().items():
        _, line, function, _ = key
        if key not in run.calls:
            assert function not in in_ledger and sent == received == 0, key
            assert line and re.search(rf"\b{function}\(", lines[line - 1]), key


@pytest.mark.parametrize("source", CASES)
def test_functions_add_up_their_sites(recorded, source):
    run = recorded(source)
    rows = run.report("--mpi")["rows"]
    assert {r["function"] for r in rows} == {r["function"] for r in run.sites["rows"]}
    for r in rows:
        sites = [site for site in run.sites["rows"] if site["function"] == r["function"]]
        for key in "calls", "bytes_sent", "bytes_received":
            assert (r[key] or 0) == sum(site[key] or 0 for site in sites), r
        assert r["min_call_s"] <= r["time_per_call_s"] + 1e-9, r
        assert r["time_per_call_s"] <= r["max_call_s"] + 1e-9, r


def by_pair(flow):
    messages, volume = Counter(), Counter()
    for rank, peer, size in flow:
        messages[rank, peer] += 1
        volume[rank, peer] += size
    return {pair: (messages[pair], volume[pair]) for pair in messages}


@pytest.mark.parametrize("source", CASES)
def test_the_matrix_is_in_world_ranks(recorded, source):
    run = recorded(source)
    rows = run.report("--mpi-matrix")["rows"]
    assert {(r["from"], r["to"]): (r["messages"], r["bytes"])
            for r in rows if r["messages"]} == by_pair(run.flows["message"])
    for flow in "put", "get":
        assert {(r["from"], r["to"]): (r[flow + "s"], r[flow + "_bytes"])
                for r in rows if r[flow + "s"]} == by_pair(run.flows[flow])
    assert all(r["same_node"] is True for r in rows)


def test_size_classes(recorded):
    run = recorded("mpi_messages.c")
    sizes = [size for _, _, size in run.flows["message"]]
    rows = run.report("--mpi-sizes")["rows"]
    for r in rows:
        inside = [size for size in sizes if r["min_bytes"] <= size <= r["max_bytes"]]
        assert (r["messages"], r["bytes"]) == (len(inside), sum(inside)), r
        assert r["max_bytes"] <= 2 * r["min_bytes"]
    assert sum(r["messages"] for r in rows) == len(sizes)


def test_collectives_have_size_classes_of_their_own(recorded):
    run = recorded("mpi_collectives.c")
    moving = re.compile(r"cast|reduce|gather|scatter|scan|alltoall", re.IGNORECASE)
    sizes = [max(sent, received) for (_, _, function, _), (_, sent, received) in run.calls.items()
             if moving.search(function)]
    # Calls without bytes are left aside: a barrier need not be in the histogram.
    rows = [r for r in run.report("--mpi-sizes")["rows"] if r["min_bytes"]]
    for r in rows:
        inside = [size for size in sizes if r["min_bytes"] <= size <= r["max_bytes"]]
        assert (r["collective_calls"], r["collective_bytes"]) == (len(inside), sum(inside)), r
    assert sum(r["collective_bytes"] for r in rows) == sum(sizes)
