"""--waits where ranks wait in the less usual ways, against how late they measured themselves."""
import pytest

from harness import MPIS, measured, mpirun
from planted import (CORES, MARGIN, RATE, Truth, builder, check_innocent, needs_two_cores,
                     record_calmly, seconds)

pytestmark = needs_two_cores

ROUNDS, STEP = 100, 0.004
BIND = f'exec taskset -c $(echo {CORES[0]} {CORES[-1]} | cut -d" " ' \
       '-f$(($OMPI_COMM_WORLD_RANK$PMI_RANK + 1))) "$@"'

# The kind of wait, its call, and the least share of rank 1's lateness that is spent in that call.
WAYS = {
    "probe": ("late_sender", "MPI_Probe", 1),
    "mprobe": ("late_sender", "MPI_Mprobe", 1),
    "wildcard": ("late_sender", "MPI_Waitany", 1),
    "polled": ("late_sender", "MPI_Test", 0.9),
    "persistent": ("late_sender", "MPI_Waitall", 1),
    "overlapped": ("late_sender", "MPI_Waitall", 1),
    "unnoticed": ("barrier", "MPI_Barrier", 1),
    "rare": ("late_sender", "MPI_Sendrecv", 1),
    "sudden": ("late_sender", "MPI_Sendrecv", 1),
    "overtaken": ("late_sender", "MPI_Recv", 1),
    "swapped": ("late_sender", "MPI_Recv", 1),
    "finalize": ("barrier", "MPI_Finalize", 1),
    "progress": ("late_receiver", "MPI_Send", 1),
}

# The bytes of each message. From 4 KiB, a send waits for its receive.
HALOS = {"untagged": 64, "tagged": 8192, "blocking": 64, "any": 8192, "backwards": 64,
         "shifted": 64}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return builder(tmp_path_factory,
                   lambda bench, name, mpi: bench.build(f"{name}.c", compiler=f"mpicc.{mpi}"))


def record(bench, mpi, *command, length=ROUNDS * STEP):
    def once(folder):
        own = measured(bench.profile(
            "-F", RATE, "-o", folder, *command,
            launcher=[*mpirun(mpi, 2), "sh", "-c", BIND, "sh"]).stdout)
        delayed = sum(own[f"queued.{rank}"] + own.get(f"overrun.{rank}", 0) for rank in (0, 1))
        truth = Truth(own["late.1"], own["late.1"], delayed, length)
        truth.other_way = own["late.0"]
        return truth
    return record_calmly(bench, once)


def variants(ways):
    return [pytest.param(way, mpi, marks=[] if (i + j) % 2 else pytest.mark.every_variant)
            for i, way in enumerate(ways) for j, mpi in enumerate(MPIS)]


@pytest.mark.parametrize("way, mpi", variants(WAYS))
def test_the_late_rank_is_found(bench, program, way, mpi):
    truth, rows = record(bench, mpi, program("mpi_ways", mpi), way, ROUNDS)
    kind, call, share = WAYS[way]
    found = seconds(rows, kind=kind, call=call, cause_function="apply_boundary", cause_ranks=[1])
    slack = MARGIN * truth.waited + truth.queued
    assert share * truth.waited - slack < found < truth.waited + slack
    assert found > 0
    check_innocent(rows, truth, "apply_boundary")


@pytest.mark.parametrize("way, mpi", variants(["phases"]))
def test_each_phase_has_its_own_culprit(bench, program, way, mpi):
    truth, rows = record(bench, mpi, program("mpi_ways", mpi), way, ROUNDS)
    for call, function, rank, late in [("MPI_Sendrecv", "apply_boundary", 1, truth.waited),
                                       ("MPI_Barrier", "apply_source", 0, truth.other_way)]:
        assert seconds(rows, call=call, cause_function=function, cause_ranks=[rank]) == \
            pytest.approx(late, abs=MARGIN * late + truth.queued)


@pytest.mark.parametrize("way, mpi", variants(HALOS))
def test_packing_between_sends_is_not_blamed(bench, program, way, mpi):
    rounds = 800  # so that only some messages are kept
    truth, rows = record(bench, mpi, program("mpi_halos", mpi), way, HALOS[way], rounds,
                         length=rounds * 0.001)
    late = truth.waited + truth.other_way
    assert seconds(rows, cause_function="apply_boundary") == pytest.approx(
        late, abs=MARGIN * late + truth.queued)
    check_innocent(rows, truth, "apply_boundary")
