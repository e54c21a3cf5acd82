"""Jobs across two hosts whose clocks are far apart, under each MPI's own launcher."""
import shutil

import pytest
from pytest import approx

from cluster import CLOCK_OFFSET, HOSTS
from harness import MPIS, line_of, row, warnings
from planted import (CORES, FAULT, RATE, Truth, check_cause, check_cost, check_place,
                     needs_two_cores, record_calmly)
from ring import check_counts, check_ranks, ranks_told

RANK = "$OMPI_COMM_WORLD_RANK$PMI_RANK"
# Root without its privileges may not write to a read-only file either.
AS_USER = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]

both_mpis = pytest.mark.parametrize("mpi", MPIS)


def bound(cluster, mpi):
    """One rank on each host, with a core to itself."""
    core = f"$(({RANK} ? {CORES[-1]} : {CORES[0]}))"
    return [*cluster.mpirun(mpi, *HOSTS), "sh", "-c", f'exec taskset -c {core} "$@"', "sh"]


@both_mpis
def test_hosts_and_counts(bench, cluster, program, mpi):
    hosts = ["node1", "node2", "node1"]
    done = bench.profile(program("mpi_ring.c", mpi), 5, 0, launcher=cluster.mpirun(mpi, *hosts))
    assert warnings(done.stderr) == []
    told = ranks_told(done.stdout)
    assert told[1].clock - told[0].clock == approx(CLOCK_OFFSET, abs=10)
    assert len(bench.report("--list")["rows"]) == 1
    check_ranks(bench, told, hosts)
    check_counts(bench, hosts, 5)
    assert [(r["host"], r["ranks"]) for r in bench.report("--nodes")["rows"]] == [
        ("node1", 2), ("node2", 1)]


@needs_two_cores
@both_mpis
def test_a_time_window_is_the_same_on_both_hosts(bench, cluster, program, mpi):
    phase = 0.5
    # The ranks start apart, so a window counted from each rank's own start would miss.
    late = ["sh", "-c", f'sleep 0.$(({RANK} * 4)); exec "$@"', "sh"]
    bench.profile("-F", 1000, program("mpi_ring.c", mpi), 1, phase,
                  launcher=[*bound(cluster, mpi), *late])
    first = bench.report("--ranks")["rows"][0]
    assert 2 * phase + 0.3 < first["wall_s"] < 10
    finalize = row(bench.report("--mpi", "--rank", 0), function="MPI_Finalize")["time_s"]
    change = first["wall_s"] - finalize - phase
    for name, start in ("first_phase", change - 0.35), ("second_phase", change + 0.1):
        window = f"{start:.3f}:{start + 0.2:.3f}"
        rows = bench.report("--functions", "--per-rank", "--time", window)["rows"]
        phases = [r for r in rows if r["function"].endswith("_phase")]
        assert [(r["rank"], r["function"]) for r in phases] == [(0, name), (1, name)]
        assert all(0.1 < r["total_s"] < 0.23 for r in phases)


def read_truth(bench, length):
    """From what planted_mpi.c wrote; each rank waits until the other is ready."""
    queued, times = 0, []
    for rank in 0, 1:
        head, *lines = (bench.folder / f"times.{rank}").read_text().splitlines()
        queued += float(head)
        times.append([[float(word) - rank * CLOCK_OFFSET for word in line.split()]
                      for line in lines])
    waited = sum(max(0, min(ready, left) - entered) for rank in (0, 1)
                 for (_, entered, left), (ready, _, _) in zip(times[rank], times[1 - rank]))
    return Truth(waited, FAULT * length, queued, length)


@needs_two_cores
@pytest.mark.parametrize("call, slow, kind", [("allreduce", "each", "n_by_n"),
                                              ("waitall", "last", "late_sender")])
@both_mpis
def test_a_planted_wait_has_its_size_and_cause(bench, cluster, program, mpi, call, slow, kind):
    step, rounds = 0.01, 80

    def once(folder):
        bench.profile("-F", RATE, "-o", folder, program("planted_mpi.c", mpi), call, slow, "after",
                      step, rounds, launcher=bound(cluster, mpi))
        return read_truth(bench, step * rounds)

    truth, rows = record_calmly(bench, once)
    first = next(r for r in rows if truth.calm or r["verdict"] != "no_cpu")
    check_cause(first, "planted_mpi.c", "apply_boundary", "the fault")
    check_place(first, "planted_mpi.c", f"in {call}")
    assert (first["kind"], first["cause_ranks"]) == (kind, [0, 1] if slow == "each" else [1])
    check_cost([r for r in rows if (r["line"], r["kind"]) == (first["line"], kind)], truth,
               "apply_boundary")


@needs_two_cores
def test_a_trace_over_the_network_has_the_waits_that_the_program_saw(bench, cluster, program):
    step, rounds = 0.005, 60
    bench.profile("--trace", program("planted_mpi.c", "openmpi"), "waitall", "last", "after", step,
                  rounds, launcher=bound(cluster, "openmpi"))
    truth = read_truth(bench, step * rounds)
    rows = bench.report("--waits", "--top", 0)["rows"]
    found = [r for r in rows if r["line"] == line_of("planted_mpi.c", "in waitall")]
    assert found and all(r["from_trace"] for r in found)
    assert sum(r["wait_s"] for r in found) == approx(truth.waited, rel=0.1, abs=truth.queued)


@both_mpis
def test_node_local_folders_merge_by_copying(bench, cluster, program, mpi):
    # Two launches in a row, with the ranks on other hosts, and two runs in the second's script.
    own = shutil.copy(program("mpi_ring.c", mpi), bench.folder)
    run = f"prof-run -o {cluster.local}/{mpi} --label"
    first = bench.run(*cluster.mpirun(mpi, *HOSTS), "sh", "-c", f"{run} a {own} 2 0.05")
    second = bench.run(*cluster.mpirun(mpi, *HOSTS[::-1]), "sh", "-c",
                       f"{run} b true && {run} c {own} 3 0.05")
    (bench.folder / "mpi_ring").unlink()

    parts = [disk / mpi for disk in cluster.disks]
    quality = bench.report("--ranks", parts[1])["quality"]
    assert (quality["ranks_present"], quality["partial"]) == (1, True)
    assert any("another host's disk" in warning for warning in quality["warnings"])

    for flag in "-r", "-a":
        merged = f"merged{flag}"
        for part in parts:
            bench.run(*AS_USER, "cp", flag, f"{part}/.", merged)
        assert [(r["label"], r["state"]) for r in bench.report("--list", merged)["rows"]] == [
            (label, "done") for label in "abc"]
    for label, done, hosts, rounds in ("a", first, HOSTS, 2), ("c", second, HOSTS[::-1], 3):
        check_ranks(bench, ranks_told(done.stdout), hosts, f"merged-r/{label}")
        check_counts(bench, hosts, rounds, f"merged-r/{label}")
    lines = bench.report("--lines", "merged-r")
    assert "WORK" in row(lines, line=line_of("mpi_ring.c", "the first phase"))["source"]


def test_launches_of_one_name_are_not_mixed_in_silence(bench, cluster, program):
    # On a fixed port, nothing that MPICH tells a rank differs from one launch to the next.
    def launch(*hosts):
        mpirun = cluster.mpirun("mpich", *hosts, settings=["MPIEXEC_PORT_RANGE=5000:5000"])
        bench.profile("-o", cluster.local / "fixed", program("mpi_ring.c", "mpich"), 1, 0,
                      launcher=mpirun)
        for disk in cluster.disks:
            bench.run("cp", "-r", f"{disk}/fixed/.", "prof.out")
        return "two launches" in str(bench.report("--ranks")["quality"]["warnings"])

    assert not launch(*HOSTS)
    assert not launch(*HOSTS)
    assert [r["state"] for r in bench.report("--list")["rows"]] == ["done", "done"]
    # Now the ranks change hosts, and each finds the first launch's name free.
    assert launch(*HOSTS[::-1])
