"""--waits on MPI programs with a planted fault, against the times that they took themselves."""
import subprocess
from dataclasses import dataclass

import pytest

from harness import MPIS, mpirun
from planted import (CORES, FAULT, FORTRAN_FLAGS, MARGIN, RATE, SUFFIXES, Truth, builder,
                     check_cause, check_cost, check_innocent, check_place, needs_two_cores, plain,
                     record_calmly, seconds, variants)

pytestmark = needs_two_cores

CLOCK_OFFSET = 100000  # of the second host, in seconds
RANK = "$OMPI_COMM_WORLD_RANK$PMI_RANK"

# The program's CALL: the kind of wait, the function that waits, and whom each rank needs.
MUTUAL, ONE_WAY = {0: 1, 1: 0}, {0: 1}
CALLS = {
    "allreduce": ("n_by_n", "MPI_Allreduce", MUTUAL),
    "barrier": ("barrier", "MPI_Barrier", MUTUAL),
    "waitall": ("late_sender", "MPI_Waitall", MUTUAL),
    "halo": ("late_sender", "MPI_Waitall", MUTUAL),
    "iallreduce": ("n_by_n", "MPI_Wait", MUTUAL),
    "send": ("late_receiver", "MPI_Send", ONE_WAY),
    "ssend": ("late_receiver", "MPI_Ssend", ONE_WAY),
    "bcast": ("late_broadcast", "MPI_Bcast", ONE_WAY),
    "reduce": ("early_reduce", "MPI_Reduce", ONE_WAY),
    "transfer": ("late_sender", "MPI_Recv", ONE_WAY),
    "chain": ("late_sender", "MPI_Recv", {0: 1, 1: 2}),
    "split": ("n_by_n", "MPI_Allreduce", {1: 3, 3: 1, 0: 2, 2: 0}),
}
CULPRITS = {
    "after": ("apply_boundary", "the fault"),
    "before": ("apply_boundary", "the fault"),
    "helper-after": ("smooth_boundary", "the helper's call"),
    "helper-before": ("smooth_boundary", "the helper's call"),
    "asleep": ("read_boundary", "the sleep"),
}


@dataclass
class Case:
    call: str
    slow: str = "last"
    layout: str = "after"
    step: float = 0.01
    length: float = 0.8
    two_hosts: bool = False

    @property
    def ranks(self):
        return {"chain": 3, "split": 4}.get(self.call, 2)

    @property
    def rounds(self):
        return round(self.length / self.step)


@dataclass
class MpiTruth(Truth):
    waits: dict  # by rank
    in_call: float  # rank 0's time in the call, waiting or not


FAULTS = {
    "fixed": Case("allreduce"),
    "rotating": Case("allreduce", slow="each"),
    "waitall": Case("waitall"),
    "100us": Case("allreduce", step=1e-4, length=1.5),
    "100ms": Case("barrier", step=0.1),
    "rotating_waitall": Case("waitall", slow="each", layout="before"),
    "waitall_100us": Case("waitall", slow="each", step=1e-4, length=1.5),
    "halo": Case("halo", step=1e-3, length=1.2),
    "before": Case("barrier", layout="before"),
    "helper_after": Case("allreduce", layout="helper-after", length=1.5),
    "helper_before": Case("waitall", layout="helper-before", length=1.5),
    "late_receiver": Case("send"),
    "synchronous": Case("ssend"),
    "late_broadcast": Case("bcast"),
    "early_reduce": Case("reduce"),
    "nonblocking": Case("iallreduce"),
    "large_and_late": Case("transfer", step=0.02),
    "subcommunicator": Case("split", step=0.1),
    "hosts_collective": Case("allreduce", slow="each", two_hosts=True),
    "hosts_message": Case("waitall", two_hosts=True),
    # Sleepers are sampled a few times a second.
    "asleep": Case("barrier", layout="asleep", step=1.7, length=5.1),
}
EXTRAS = {"rotating_waitall", "waitall_100us", "before", "helper_before", "synchronous", "asleep",
          "barrier_100ms"}
CHAINS = {"chain": Case("chain", step=0.2, length=1.2)}
CONTROLS = {
    "allreduce": Case("allreduce", slow="none"),
    "waitall_100us": Case("waitall", slow="none", step=1e-4),
    "barrier_100ms": Case("barrier", slow="none", step=0.1),
    "large": Case("transfer", slow="none", step=0.005, length=0.4),
    "hosts": Case("waitall", slow="none", two_hosts=True),
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    def build(bench, language, mpi):
        if language == "hybrid":
            return bench.build("planted_mpi.c", "-fopenmp", compiler=f"mpicc.{mpi}")
        if language == "c":
            return bench.build("planted_mpi.c", compiler=f"mpicc.{mpi}")
        return bench.build("planted_mpi.F90", *FORTRAN_FLAGS, compiler=f"mpif90.{mpi}")
    return builder(tmp_path_factory, build)


def launcher(case, mpi):
    """Binds the ranks. Where cores are too few, the slow rank has one and the others share one."""
    cores = CORES if case.ranks <= len(CORES) else [CORES[0]] * (case.ranks - 1) + [CORES[1]]
    core = f"$(echo {' '.join(map(str, cores))} | cut -d' ' -f$(({RANK} + 1)))"
    words = [*mpirun(mpi, case.ranks), "sh", "-c", f'exec taskset -c {core} "$@"', "sh"]
    if case.two_hosts:
        unshare = "unshare --map-current-user --keep-caps --uts --time"
        if subprocess.run([*unshare.split(), "true"], capture_output=True).returncode:
            pytest.skip("this machine allows no UTS and time namespaces")
        offset = f"--monotonic $(({RANK} * {CLOCK_OFFSET}))"
        words += ["sh", "-c", f'exec {unshare} {offset} --fork "$@"', "sh",
                  "sh", "-c", f'hostname node{RANK} && exec "$@"', "sh"]
    return words


def read_times(bench, case, rank):
    queued, *lines = (bench.folder / f"times.{rank}").read_text().splitlines()
    offset = rank * CLOCK_OFFSET * case.two_hosts
    return float(queued), [[float(word) - offset for word in line.split()] for line in lines]


def read_truth(bench, case):
    queued, times = zip(*(read_times(bench, case, rank) for rank in range(case.ranks)))
    waits = {rank: sum(max(0, min(ready, left) - entered)
                       for (_, entered, left), (ready, _, _) in zip(times[rank], times[needed]))
             for rank, needed in CALLS[case.call][2].items()}
    planned = 0 if case.slow == "none" else FAULT * case.length * (2 if case.call == "chain" else 1)
    # Ranks that share a core queue by design, while they wait.
    queued = queued[-1] if case.ranks > 2 else sum(queued)
    return MpiTruth(sum(waits.values()), planned, queued, case.length, waits,
                    sum(left - entered for _, entered, left in times[0]))


def record(bench, program, case, language, mpi):
    env = {"OMPI_MCA_mpi_yield_when_idle": str(int(case.ranks > len(CORES))),
           "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    if case.two_hosts:
        env["UCX_TLS"] = "self,sysv"  # its other kinds of shared memory do not cross namespaces

    def once(folder):
        bench.profile("-F", RATE, "-o", folder, program(language, mpi), case.call, case.slow,
                      case.layout, case.step, case.rounds, launcher=launcher(case, mpi), env=env)
        return read_truth(bench, case)
    return record_calmly(bench, once)


def at_line(rows, line):
    return [row for row in rows if row["line"] == line]


@pytest.mark.parametrize("case, language, mpi", variants(FAULTS, MPIS, EXTRAS))
def test_the_culprit_comes_first(bench, program, case, language, mpi):
    truth, rows = record(bench, program, case, language, mpi)
    source = "planted_mpi" + SUFFIXES[language]
    culprit, marker = CULPRITS[case.layout]
    first = next(r for r in rows if truth.calm or r["verdict"] != "no_cpu")

    check_cause(first, source, culprit, marker)
    assert (first["kind"], first["call"]) == CALLS[case.call][:2]
    check_place(first, source, f"in {case.call}")
    waiter = 1 if case.call == "split" else 0
    if case.slow == "each":
        assert first["ranks"] == first["cause_ranks"] == [0, 1]
    else:
        assert first["cause_ranks"] == [case.ranks - 1]
        assert waiter in first["ranks"]
        assert all(truth.waits[rank] > 0.05 * truth.waits[waiter] for rank in first["ranks"])
    check_cost([r for r in at_line(rows, first["line"]) if r["kind"] == first["kind"]], truth,
               culprit)
    check_innocent(rows, truth, culprit)


@pytest.mark.parametrize("case, language, mpi", variants(CHAINS, MPIS))
def test_a_chain_is_followed_to_its_root(bench, program, case, language, mpi):
    truth, rows = record(bench, program, case, language, mpi)
    source = "planted_mpi" + SUFFIXES[language]
    culprit, marker = CULPRITS[case.layout]
    end, middle = sorted(rows[:2], key=lambda row: row["ranks"])

    for rank, (row, place) in enumerate([(end, "at the chain's end"), (middle, "in chain")]):
        check_cause(row, source, culprit, marker)
        check_place(row, source, place)
        assert (row["kind"], row["ranks"], row["cause_ranks"]) == ("late_sender", [rank], [2])
        check_cost(at_line(rows, row["line"]),
                   Truth(truth.waits[rank], truth.planned / 2, truth.queued, truth.length), culprit)
    assert end["chained_s"] > (1 - MARGIN) * end["wait_s"]
    assert middle["chained_s"] < MARGIN * middle["wait_s"]
    check_innocent(rows, truth, culprit)


@pytest.mark.parametrize("mpi", [MPIS[0], pytest.param(MPIS[1], marks=pytest.mark.every_variant)])
def test_workers_that_idle_during_a_wait_have_its_cause(bench, program, mpi):
    truth, rows = record(bench, program, Case("allreduce", step=0.02), "hybrid", mpi)
    check_cost([r for r in rows if r["kind"] == "n_by_n"], truth, "apply_boundary")
    # The workers also idle while their own main thread is in the culprit.
    check_cost([{**r, "wait_s": r["chained_s"], "share_error": None} for r in rows
                if r["kind"] == "openmp_idle"], truth, "apply_boundary")


@pytest.mark.parametrize("case, language, mpi", variants(CONTROLS, MPIS, EXTRAS))
def test_a_balanced_run_blames_nothing(bench, program, case, language, mpi):
    truth, rows = record(bench, program, case, language, mpi)
    check_innocent(rows, truth)
    # The time that a message takes to arrive is not waiting.
    found = seconds(r for r in rows if plain(r["function"]) == "meet")
    assert found < truth.waited + MARGIN * truth.in_call + truth.queued + 0.01 * truth.length
