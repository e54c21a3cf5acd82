"""Two hosts, node1 and node2, each with its own network, name, clock and disk."""
import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
CLOCK_OFFSET = 100000  # of node2, in seconds
HOSTS = ("node1", "node2")
UNSHARE = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--net", "--uts", "--ipc"]
# Open MPI's messages cross the network. MPICH's go through memory that the hosts share, since over
# TCP its version 4.0 hangs in MPI_Finalize, with or without a profiler.
MPI_SETTINGS = ["OMPI_MCA_pml=ob1", "OMPI_MCA_btl=tcp,self", "UCX_TLS=sysv,self"]


def require(*commands):
    for command in commands:
        if not shutil.which(command, path=PATH):
            pytest.skip(f"{command} is not installed")


def wait_until(condition, what):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)


class Cluster:
    def __init__(self, folder, holder):
        self.folder = folder
        self.local = folder / "local"  # on each host, one of `disks`
        self.disks = [folder / "disk1", folder / "disk2"]
        self.init = Path(f"/proc/{holder}/task/{holder}/children").read_text().strip()

    def on(self, host):
        """A prefix that runs a command on a host, in the current folder."""
        enter = ["sh", "-c", 'exec nsenter --all --target "$0" --wdns="$PWD" "$@"']
        # The hosts' ids are those of the cluster's PID namespace.
        return [*enter, self.init, *enter, (self.folder / f"{host}.pid").read_text().strip(),
                "env", "-i", f"PATH={PATH}", f"CLUSTER={self.folder}", f"HOME={self.folder}",
                f"TMPDIR={self.local}", f"SLURM_CONF={self.folder}/slurm.conf", *MPI_SETTINGS]

    def mpirun(self, mpi, *hosts, settings=()):
        """The launcher's command line on node1, for a rank on each host that is named."""
        head = [*self.on("node1"), *settings]
        if mpi == "openmpi":
            return [*head, "mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none",
                    "--mca", "plm_rsh_agent", HERE / "rsh", "--mca", "rmaps", "seq",
                    "--host", ",".join(hosts), "-n", len(hosts)]
        return [*head, "mpiexec.mpich", "-launcher", "rsh", "-launcher-exec",
                HERE / "rsh", "-hosts", ",".join(hosts), "-n", len(hosts)]

    def processes(self):
        """The names of those that live on either host."""
        lines = subprocess.check_output([*self.on("node1"), "ps", "-e", "-o", "state=,comm="],
                                        text=True).splitlines()
        return {line[2:] for line in lines if line[0] != "Z"}


@contextlib.contextmanager
def start_cluster():
    if os.geteuid():
        pytest.skip("only root can set up the hosts")
    require("ip", "unshare", "nsenter")
    trial = subprocess.run([*UNSHARE, "--time", "sh", "-c",
                            "ip link add type veth && mount -t sysfs sysfs /sys"],
                           env={"PATH": PATH}, capture_output=True, text=True)
    if trial.returncode:
        pytest.skip(f"this machine refuses the namespaces: {trial.stderr.strip()}")
    # Sockets need a short path, and munge one that is open to all.
    with tempfile.TemporaryDirectory(prefix="rankprof-cluster.", dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        with subprocess.Popen([*UNSHARE, HERE / "hosts", folder, str(CLOCK_OFFSET)], text=True,
                              env={"PATH": PATH}, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as holder:
            assert holder.stdout.readline() == "ready\n"
            yield Cluster(Path(folder), holder.pid)
