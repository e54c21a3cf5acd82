"""One exchange gives the same counts in every language, however its MPI comes to be loaded."""
import re
import subprocess

import pytest
from pytest import approx

from harness import MPIS, PROF_RUN, PROGRAMS, measured, mpirun, row, tolerance

on_both = pytest.mark.parametrize("mpi", MPIS)

OUTPUT = "3 2 2 2 3\n"
# Calls, bytes sent and bytes received of a rank, from the text of mpi_exchange.c.
EXCHANGE = {
    "MPI_Init": (1, 0, 0),
    "MPI_Irecv": (3, 0, 0),
    "MPI_Isend": (3, 120, 0),
    "MPI_Waitall": (3, 0, 120),
    "MPI_Send": (1, 40, 0),
    "MPI_Recv": (1, 0, 40),
    "MPI_Comm_split": (1, 0, 0),
    "MPI_Recv_init": (1, 0, 0),
    "MPI_Start": (2, 0, 0),
    "MPI_Ssend": (2, 20, 0),
    "MPI_Waitany": (1, 0, 8),
    "MPI_Waitsome": (1, 0, 12),
    "MPI_Comm_free": (1, 0, 0),
    "MPI_Allreduce": (1, 16, 16),
    "MPI_Allgather": (1, 12, 24),
    "MPI_Alltoallw": (1, 8, 8),
    "MPI_File_open": (1, 0, 0),
    "MPI_File_write_at": (1, 24, 0),
    "MPI_File_close": (1, 0, 0),
    "MPI_Barrier": (1, 0, 0),
    "MPI_Finalize": (1, 0, 0),
}
BCAST = [(1, 0, 4), (1, 4, 0)]
# Calls that involve no other rank, and may be counted or not.
LOCAL = re.compile(r"MPI_(Request_free|Type_.*|Get_address|Comm_(rank|size))$")


def figures(rows):
    return {r["function"]: (r["calls"], r["bytes_sent"] or 0, r["bytes_received"] or 0)
            for r in rows if not r.get("sampled") and not LOCAL.match(r["function"])}


def check_exchange(bench, ranks=(0, 1)):
    report = bench.report("--mpi", "--per-rank")
    assert report["quality"]["mpi_counted"] is True
    assert not any("probe" in warning for warning in report["quality"]["warnings"])
    assert {r["rank"] for r in report["rows"]} == set(ranks)
    for rank in ranks:
        assert figures(r for r in report["rows"] if r["rank"] == rank) == {
            **EXCHANGE, "MPI_Bcast": BCAST[rank]}
    matrix = bench.report("--mpi-matrix")["rows"]
    assert sorted((r["from"], r["to"], r["messages"], r["bytes"]) for r in matrix) == [
        (rank, 1 - rank, 6, 180) for rank in ranks]
    return matrix


def check_sites(bench, source):
    rows = [r for r in bench.report("--mpi-sites")["rows"] if not r.get("sampled")]
    assert rows and all(str(r["file"]).endswith(source) for r in rows), rows
    return rows


def check_not_counted(bench):
    assert bench.report("--ranks")["quality"]["mpi_counted"] is False
    for view in [], ["--mpi"]:
        said = bench.text(*view, status=None)
        assert "not counted" in " ".join((said.stdout + said.stderr).split())


def build_exchange(bench, mpi, *flags, **options):
    return bench.build("mpi_exchange.c", *flags, compiler=f"mpicc.{mpi}", **options)


@on_both
def test_c_behind_a_wrapper_script(bench, mpi):
    build_exchange(bench, mpi)
    done = bench.run(*mpirun(mpi, 2), PROF_RUN, "sh", "-c", "env true; ./mpi_exchange; exit $?")
    assert done.stdout == OUTPUT
    check_exchange(bench)
    lines = (PROGRAMS / "mpi_exchange.c").read_text().splitlines()
    for r in check_sites(bench, "mpi_exchange.c"):
        assert r["caller"] == "exchange" and r["function"] + "(" in lines[r["line"] - 1]


@on_both
@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_F08"])
def test_fortran(bench, mpi, binding):
    program = bench.build("mpi_exchange.F90", f"-D{binding}", "-fallow-argument-mismatch",
                          compiler=f"mpif90.{mpi}")
    alone = bench.run(*mpirun(mpi, 2), program).stdout
    assert alone.startswith(OUTPUT)
    assert bench.run(*mpirun(mpi, 2), PROF_RUN, program).stdout == alone
    check_exchange(bench)
    check_sites(bench, "mpi_exchange.F90")


@on_both
def test_two_calls_on_one_line_are_two_sites(bench, mpi):
    program = bench.build("mpi_one_line.f90", compiler=f"mpif90.{mpi}")
    bench.run(*mpirun(mpi, 1), PROF_RUN, program)
    waits = [r for r in bench.report("--mpi-sites")["rows"] if r["function"] == "MPI_Waitall"]
    assert sorted((r["calls"], r["bytes_received"]) for r in waits) == [(1, 12), (1, 20)]
    assert waits[0]["line"] == waits[1]["line"]


@on_both
def test_cxx_and_an_exception_through_mpi(bench, mpi):
    program = bench.build("mpi_classes.cpp", compiler=f"mpicxx.{mpi}")
    assert bench.run(*mpirun(mpi, 2), PROF_RUN, program).stdout.count("caught") == 2
    assert figures(bench.report("--mpi", "--rank", 1)["rows"]) == {
        "MPI_Init": (1, 0, 0), "MPI_Ssend": (1, 0, 0), "MPI_Irecv": (2, 0, 0),
        "MPI_Isend": (2, 27, 0), "MPI_Waitall": (2, 0, 27), "MPI_Finalize": (1, 0, 0)}
    waits = {r["bytes_received"]: r["caller"] for r in check_sites(bench, "mpi_classes.cpp")
             if r["function"] == "MPI_Waitall"}
    assert sorted(waits) == [6, 48] and all("~Exchange" in name for name in waits.values())


def test_mpi4py(bench):
    """Debian builds it for Open MPI alone. The plug-in below loads either MPI in the same way."""
    python = "/usr/bin/python3"
    if bench.run(python, "-c", "import mpi4py", status=None).returncode:
        pytest.skip("python3-mpi4py is not installed")
    done = bench.run(*mpirun("openmpi", 2), PROF_RUN, python, PROGRAMS / "mpi_exchange.py")
    assert done.stdout == OUTPUT
    check_exchange(bench)


@on_both
def test_loaded_late_and_locally(bench, mpi):
    plugin = build_exchange(bench, mpi, "-shared", "-fPIC", output="plugin.so")
    host = bench.build("mpi_late_host.c")
    assert bench.run(*mpirun(mpi, 2), PROF_RUN, host, plugin).stdout == OUTPUT
    check_exchange(bench)
    check_sites(bench, "mpi_exchange.c")


@pytest.mark.parametrize("flags", [
    ["-Wl,-z,now,-z,relro"], ["-fno-plt"], ["-fno-pie", "-no-pie", "-Wl,-z,lazy"]])
def test_however_calls_are_bound(bench, flags):
    (bench.folder / "pointer.c").write_text(
        "#include <mpi.h>\nvoid *pointer(void) { return (void *)MPI_Barrier; }\n")
    program = build_exchange(bench, "mpich", "pointer.c", *flags)
    assert bench.run(*mpirun("mpich", 2), PROF_RUN, program).stdout == OUTPUT
    check_exchange(bench)


@on_both
def test_the_loader_binds_as_it_would_alone(bench, mpi):
    namesakes = bench.build("mpi_bystander.c", "-DNAMESAKES", "-shared", "-fPIC",
                            output="libnamesakes.so")
    plugin = bench.build("mpi_bystander.c", "-shared", "-fPIC", namesakes,
                         compiler=f"mpicc.{mpi}", output="plugin.so")
    command = [bench.build("mpi_late_host.c"), plugin]
    alone = bench.run(*mpirun(mpi, 1), *command).stdout
    assert measured(alone)["namesakes"] == 6.75
    assert bench.run(*mpirun(mpi, 1), PROF_RUN, *command).stdout == alone
    assert row(bench.report("--mpi"), function="MPI_Barrier")["calls"] == 1


@pytest.mark.parametrize("search", ["-Wl,--enable-new-dtags,-rpath,$ORIGIN/private", None])
def test_a_plugin_named_without_a_folder(bench, search):
    """The loader takes a RUNPATH from whoever called dlopen."""
    (bench.folder / "private").mkdir()
    build_exchange(bench, "mpich", "-shared", "-fPIC", output="private/plugin.so")
    host = bench.build("mpi_late_host.c", *[search] * bool(search))
    done = bench.run(*mpirun("mpich", 2), PROF_RUN, "-F", 5000, host, "plugin.so",
                     env={} if search else {"LD_LIBRARY_PATH": str(bench.folder / "private")})
    assert done.stdout == OUTPUT
    if not search:
        check_exchange(bench)


def test_a_stand_in_is_left_alone_and_calls_past_the_probe_are_noticed(bench):
    headers = bench.run("pkg-config", "--cflags", "mpich").stdout.split()
    library = ["mpi_past_probe.c", "-shared", "-fPIC", "-Wl,-z,lazy", *headers]
    stand_in = bench.build(*library, "-DSTAND_IN", output="libseq.so")
    plugin = bench.build(*library, "-DPLUGIN", stand_in, output="plugin.so")
    program = bench.build("mpi_past_probe.c", compiler="mpicc.mpich")
    done = bench.run(*mpirun("mpich", 1), PROF_RUN, "-F", 2000, program, plugin)
    assert measured(done.stdout)["stand_in"] == 77
    assert any("MPI_Barrier that did not reach the probe" in warning
               for warning in bench.report("--mpi")["quality"]["warnings"])


@on_both
def test_an_error_is_not_lost_with_the_statuses(bench, mpi):
    program = bench.build("mpi_truncated.c", compiler=f"mpicc.{mpi}")
    alone = bench.run(*mpirun(mpi, 2), program).stdout
    assert measured(alone)["failed"] == 1
    assert bench.run(*mpirun(mpi, 2), PROF_RUN, program).stdout == alone


@on_both
def test_linked_statically(bench, mpi):
    if mpi == "openmpi":
        pytest.skip("Debian ships no static Open MPI")
    flags = bench.run("pkg-config", "--cflags", "--libs", "mpich").stdout
    program = bench.build("mpi_late_sender.c", *flags.replace("-lmpich", "-l:libmpich.a").split(),
                          "-lm")
    assert "libmpich" not in bench.run("ldd", program).stdout
    told = measured(bench.run(*mpirun(mpi, 2), PROF_RUN, "-F", 2000, program).stdout)
    check_not_counted(bench)
    waited = told["brief_s"] + told["long_s"]
    # Without the probe, nothing tells that a wait for a CPU fell into a call.
    rank = row(bench.report("--ranks"), rank=0)
    assert rank["mpi_s"] > 0.8 * (waited - rank["runqueue_s"])


@pytest.mark.parametrize("flags", [[], ["-DNO_PMPI"]])
def test_an_unknown_abi(bench, flags):
    library = bench.build("mpi_foreign.c", "-DLIBRARY", "-shared", "-fPIC", *flags,
                          output="libmpi.so.99")
    told = measured(bench.profile("-F", 2000, bench.build("mpi_foreign.c", library)).stdout)
    assert (told["returned"], told["intact"]) == (42, 1)
    check_not_counted(bench)
    [rank] = bench.report("--ranks")["rows"]
    share = told["barrier_s"] / rank["wall_s"]
    # Time without a core is not sampled, and can fall on either side.
    assert rank["mpi_s"] == approx(
        told["barrier_s"], abs=tolerance(share, 400) * rank["wall_s"] + (rank["runqueue_s"] or 0))


@on_both
@pytest.mark.parametrize("how", ["preloaded", "shared", "linked in"])
def test_a_second_pmpi_tool(bench, mpi, how):
    prefix = []
    if how == "linked in":
        program = build_exchange(bench, mpi, PROGRAMS / "mpi_other_tool.c")
    else:
        tool = bench.build("mpi_other_tool.c", "-shared", "-fPIC", compiler=f"mpicc.{mpi}",
                           output="libtool.so")
        program = build_exchange(bench, mpi, *[tool] * (how == "shared"))
        prefix = ["env", f"LD_PRELOAD={tool}"] * (how == "preloaded")
    done = bench.run(*mpirun(mpi, 2), *prefix, PROF_RUN, program)
    assert done.stdout == OUTPUT
    assert done.stderr.count("the tool saw 3 and 1\n") == 2
    # Some functions counted and others silently missing would be a wrong number.
    if bench.report("--ranks")["quality"]["mpi_counted"]:
        check_exchange(bench)
    else:
        check_not_counted(bench)


def test_a_serial_program_that_looks_for_mpi(bench):
    program = bench.build("mpi_weak.c")
    assert bench.profile(program).stdout == bench.run(program).stdout
    assert bench.report("--ranks")["quality"]["mpi_counted"] is None


@on_both
def test_only_one_rank_is_profiled(bench, mpi):
    program = build_exchange(bench, mpi)
    done = bench.run(*mpirun(mpi, 1), program, ":", "-n", 1, PROF_RUN, program)
    assert done.stdout == OUTPUT
    check_exchange(bench, ranks=[1])
    quality = bench.report("--mpi")["quality"]
    assert (quality["ranks_present"], quality["ranks_expected"]) == (1, 2)


@on_both
def test_ranks_on_two_nodes(bench, mpi):
    if subprocess.run(["unshare", "--map-root-user", "--uts", "true"]).returncode:
        pytest.skip("this machine allows no UTS namespaces")
    program = build_exchange(bench, mpi)
    rename = 'hostname "node$OMPI_COMM_WORLD_RANK$PMI_RANK" && exec "$@"'
    # UCX's other kinds of shared memory do not cross user namespaces.
    bench.run(*mpirun(mpi, 2), "unshare", "--map-current-user", "--keep-caps", "--uts",
              "sh", "-c", rename, "sh", PROF_RUN, program, env={"UCX_TLS": "self,sysv"})
    assert [r["same_node"] for r in check_exchange(bench)] == [False, False]
    by_node = bench.report("--mpi-matrix", "--by-node")["rows"]
    assert sorted((r["from"], r["to"], r["bytes"]) for r in by_node) == [
        ("node0", "node1", 180), ("node1", "node0", 180)]
