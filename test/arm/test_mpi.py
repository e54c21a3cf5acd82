"""The probe gets in and counts on aarch64, with a mock for MPI."""
from pathlib import Path

from pytest import approx

from harness import measured, row, warnings

MOCK = Path(__file__).resolve().parents[2] / "bench/mpi_mock.c"
# Calls, bytes sent and bytes received.
EXPECTED = {
    "MPI_Init": (1, 0, 0),
    "MPI_Irecv": (10, 0, 0),
    "MPI_Isend": (10, 10 * 3 * 8, 0),
    "MPI_Waitall": (10, 0, 10 * 8),
    "MPI_Sendrecv": (10, 10 * 5 * 8, 10 * 6 * 4),
    "MPI_Finalize": (1, 0, 0),
}


def test_counts_bytes_and_time(arm):
    # MPICH's header is the same on both architectures.
    header = arm.run("pkg-config", "--cflags", "mpich").stdout.split()
    shared = [*header, "-shared", "-fPIC"]
    mock = arm.build("mpi_mocked.c", *shared, "-DMOCK", "-DRANKS=2", MOCK, output="libmock.so")
    linked = arm.build("mpi_mocked.c", *header, mock, "-Wl,-z,lazy")
    plugin = arm.build("mpi_mocked.c", *shared, mock, "-Wl,-z,now,-z,relro", output="plugin.so")
    commands = {"linked": [linked], "loaded": [arm.build("mpi_late_host.c"), plugin]}

    for name, command in commands.items():
        done = arm.profile("-o", name, *command)
        assert not warnings(done.stderr)
        report = arm.report("--mpi", name)
        assert {r["function"]: (r["calls"], r["bytes_sent"], r["bytes_received"])
                for r in report["rows"]} == EXPECTED
        assert row(report, function="MPI_Sendrecv")["time_s"] == approx(
            measured(done.stdout)["sendrecv"], rel=0.05)
