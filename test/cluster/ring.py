"""What a profile of test/programs/mpi_ring.c must say."""
from collections import namedtuple

from harness import row

Rank = namedtuple("Rank", "rank size pid host clock")


def parse_rank(line):
    rank, size, pid, host, clock = line.split()[1::2]
    return Rank(int(rank), int(size), int(pid), host, float(clock))


def ranks_told(output):
    return sorted(parse_rank(line) for line in output.splitlines() if line.startswith("rank "))


def check_ranks(bench, told, hosts, *profile):
    # Under the wrong plug-in, each process is rank 0 of 1, and nothing fails.
    assert [(r.rank, r.size, r.host) for r in told] == [
        (rank, len(hosts), host) for rank, host in enumerate(hosts)]
    report = bench.report("--ranks", *profile)
    assert [r["host"] for r in report["rows"]] == list(hosts)
    assert report["quality"]["ranks_expected"] == len(hosts)
    threads = bench.report("--threads", "--thread", 0, *profile)["rows"]
    assert [(t["rank"], t["pid"]) for t in threads] == [(r.rank, r.pid) for r in told]


def check_counts(bench, hosts, rounds, *profile):
    calls = bench.report("--mpi", *profile)
    assert not calls["quality"]["partial"]
    for function in "MPI_Sendrecv", "MPI_Allreduce":
        assert row(calls, function=function)["calls"] == rounds * len(hosts)
    matrix = bench.report("--mpi-matrix", *profile)
    assert len(matrix["rows"]) == len(hosts)
    for rank, host in enumerate(hosts):
        peer = (rank + 1) % len(hosts)
        cell = row(matrix, **{"from": rank, "to": peer})
        assert (cell["messages"], cell["bytes"]) == (rounds, rounds * 1000 * (rank + 1))
        assert (cell["from_host"], cell["same_node"]) == (host, host == hosts[peer])
