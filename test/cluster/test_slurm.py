"""A real Slurm, with both hosts as its nodes."""
import re
import signal
import time

import pytest

from cluster import HOSTS, require, wait_until
from harness import MPIS, PROF_RUN, Bench, line_of, row, warnings
from ring import check_counts, check_ranks, parse_rank, ranks_told

PLUGINS = {"openmpi": "--mpi=pmix", "mpich": "--mpi=pmi2"}
PROCESSES = {"prof-run", "prof-recorder", "mpi_ring"}
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=node1
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/local/spool
TmpFS={folder}/local
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/local/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/local/slurmd.log
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
MailProg=/bin/true
KillWait=3
NodeName=node[1-2] CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


@pytest.fixture(scope="module")
def slurm(cluster):
    """The prefix for Slurm's commands. The daemons end with the hosts."""
    require("munged", "slurmctld", "slurmd", "srun")
    folder, head = cluster.folder, cluster.on("node1")
    bench = Bench(folder)
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
    # No cgroup is used, and the hosts have none mounted, so there is no version to detect.
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    bench.run(*head, "mungekey", "--create", f"--keyfile={folder}/munge.key")
    bench.run(*head, "munged", f"--socket={folder}/munge.socket",
              *(f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "log", "seed")))
    bench.run(*head, "slurmctld", "-c")
    for host in HOSTS:
        bench.run(*cluster.on(host), "sh", "-c", "slurmd || { cat local/slurmd.log >&2; false; }")
    wait_until(lambda: bench.run(*head, "sinfo", "-ho", "%T %D").stdout == "idle 2\n",
               "both nodes are idle")
    return head


def launches(bench):
    return bench.report("--list")["rows"]


@pytest.mark.parametrize("mpi", MPIS)
def test_each_step_of_a_job_is_one_launch(bench, slurm, program, mpi):
    # The steps differ in nothing but their number.
    hosts, steps = ["node1", "node1", "node2"], {"a": 2, "b": 3}
    script = "".join(f"srun {PLUGINS[mpi]} prof-run --label {label} "
                     f"{program('mpi_ring.c', mpi)} {rounds} 0 >{label}.txt\n"
                     for label, rounds in steps.items())
    done = bench.run(*slurm, "salloc", "-N2", "-n3", "sh", "-ec", script)
    assert warnings(done.stderr) == []
    assert done.stderr.count("prof-run: profile in") == len(steps)
    found = launches(bench)
    assert [(r["label"], r["state"]) for r in found] == [(label, "done") for label in steps]
    assert all(re.fullmatch(r"slurm-\w+", r["launch"]) for r in found)
    for label, rounds in steps.items():
        check_ranks(bench, ranks_told((bench.folder / f"{label}.txt").read_text()), hosts, label)
        check_counts(bench, hosts, rounds, label)


def test_mpiexec_inside_a_job_goes_by_its_own_ranks(bench, slurm, program):
    # It starts its proxies with srun, so the ranks of a node share one SLURM_PROCID.
    hosts = ["node1", "node1", "node2", "node2"]
    done = bench.profile(program("mpi_ring.c", "mpich"), 2, 0,
                         launcher=[*slurm, "salloc", "-N2", "-n4", "mpiexec.mpich"])
    assert len(launches(bench)) == 1
    check_ranks(bench, ranks_told(done.stdout), hosts)
    check_counts(bench, hosts, 2)


@pytest.mark.parametrize("mpi, what", [("openmpi", "job"), ("mpich", "step")])
def test_scancel_leaves_a_profile_and_no_process(bench, cluster, slurm, program, mpi, what):
    with bench.start(*slurm, "srun", PLUGINS[mpi], "-N2", "-n2", PROF_RUN,
                     program("mpi_ring.c", mpi), 1, 20) as job:
        told = sorted(parse_rank(job.stdout.readline()) for _ in HOSTS)
        began = time.monotonic()
        assert PROCESSES <= cluster.processes()
        [number] = bench.run(*slurm, "squeue", "-h", "-t", "running", "-o", "%A").stdout.split()
        time.sleep(0.8)
        worked = time.monotonic() - began
        bench.run(*slurm, "scancel", number if what == "job" else f"{number}.0")
        job.communicate(timeout=15)
    # A job gets SIGTERM first, and must not need the SIGKILL that follows.
    assert job.returncode == 128 + (signal.SIGTERM if what == "job" else signal.SIGKILL)
    wait_until(lambda: not PROCESSES & cluster.processes(), "the job is gone")

    [launch] = launches(bench)
    assert launch["partial"] and launch["state"] == ("killed" if what == "job" else "unfinished")
    check_ranks(bench, told, HOSTS)
    assert row(bench.report("--mpi"), function="MPI_Barrier")["calls"] == 2
    assert row(bench.report("--lines"), line=line_of("mpi_ring.c", "the first phase"))["min_s"] > 0
    if what == "job":
        assert all(r["wall_s"] > worked for r in bench.report("--ranks")["rows"])


def test_srun_shares_the_packing_and_a_job_script_does_not(bench, slurm, program):
    bench.profile(program("mpi_ring.c", "mpich"), 2, 0,
                  launcher=[*slurm, "srun", PLUGINS["mpich"], "-N2", "-n3"])
    shared = bench.run(*slurm, "srun", "-N2", "-n3", "prof-report", "--pack", "shared.pack")
    assert "with 3 processes: 3 ranks" in shared.stdout
    alone = bench.run(*slurm, "salloc", "-N2", "-n3", "prof-report", "--pack", "alone.pack")
    assert "): 3 ranks" in alone.stdout
    assert bench.report("--lines", "shared.pack") == bench.report("--lines", "alone.pack")
