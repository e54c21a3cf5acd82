"""An emulated Arm machine with a PMU, and a bench whose programs run in it."""
import os
import select
import shlex
import shutil
import subprocess
import tarfile
import time
from pathlib import Path

from harness import Bench

HERE = Path(__file__).resolve().parent
COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}
PROBE = "src/probe/librankprof-probe.so"
PROMPT = b"guest is waiting"
TIMEOUT = 90


class Machine:
    """One boot, which runs one script after another.

    Its clock counts instructions: each takes 2**shift ns and as many cycles, whatever the load on
    the host. So a higher shift gives more timer samples for the same wait. Several cores take
    long turns on that one clock, so counts are exact with one core only.
    """

    def __init__(self, folder, kernel, initrd, cpu, shift, cores):
        self.folder = folder
        self.qemu = subprocess.Popen(
            ["qemu-system-aarch64", "-M", "virt,gic-version=3", "-cpu", cpu,
             "-icount", f"shift={shift}", "-smp", str(cores), "-m", "1024",
             "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
             "-semihosting-config", "enable=on,userspace=on", "-kernel", kernel, "-initrd", initrd,
             "-append", f"console=ttyAMA0 quiet panic=-1 cryptomgr.notests now={int(time.time())}"],
            cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            bufsize=0)
        self.await_prompt()

    def await_prompt(self):
        console, deadline = b"", time.monotonic() + TIMEOUT
        while PROMPT not in console:
            ready = select.select([self.qemu.stdout], [], [], max(deadline - time.monotonic(), 0))
            more = ready[0] and os.read(self.qemu.stdout.fileno(), 65536)
            if not more:
                self.stop()
                raise AssertionError(f"the guest hangs or has died; its console: {console}")
            console += more

    def alive(self):
        return self.qemu.poll() is None

    def stop(self):
        self.qemu.kill()
        self.qemu.wait()

    def run(self, script, folder, user, paranoid):
        """Runs in a copy of the folder at the same path, which then replaces the host's."""
        (self.folder / "script").write_text(script)
        with tarfile.open(self.folder / "request.tar", "w", format=tarfile.GNU_FORMAT) as request:
            request.add(self.folder / "script", "job/script")
            request.add(folder)
        self.qemu.stdin.write(f"{user}:{paranoid}:{folder}\n".encode())
        self.await_prompt()

        reply = self.folder / "reply"
        reply.mkdir()
        subprocess.run(["tar", "-xf", "../reply.tar", "--no-same-owner", "--warning=no-timestamp"],
                       cwd=reply, check=True)
        shutil.rmtree(folder)
        shutil.move(reply / folder.relative_to("/"), folder)
        status, stdout, stderr = ((reply / "job" / name).read_text(errors="replace")
                                  for name in ("status", "stdout", "stderr"))
        shutil.rmtree(reply)
        return subprocess.CompletedProcess(script, int(status), stdout, stderr)


class Machines:
    """Boots each kind of machine when it is first needed."""

    def __init__(self, folder, rig, build, kernel):
        self.folder, self.rig, self.build, self.kernel = folder, rig, build, kernel
        self.booted = {}
        root = folder / "root"
        (root / "bin").mkdir(parents=True)
        shutil.copy(HERE / "init", root)
        subprocess.run([*self.compiler("gcc"), "-O2", HERE / "courier.c", "-o",
                        root / "bin/courier"], check=True)
        shutil.copy(build / "tools/prof-run", root / "bin")
        # Where prof-run looks for it in a build folder.
        (root / PROBE).parent.mkdir(parents=True)
        shutil.copy(build / PROBE, root / PROBE)
        names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
        # The kernel unpacks one archive after another.
        ours = subprocess.run(["cpio", "--create", "--format=newc", "--owner=0:0", "--quiet"],
                              input=names.encode(), cwd=root, check=True, stdout=subprocess.PIPE)
        (folder / "initrd").write_bytes((rig / "root.cpio").read_bytes() + ours.stdout)

    def compiler(self, name):
        return [f"aarch64-linux-gnu-{name}", f"--sysroot={self.rig}/sysroot"]

    def get(self, *kind):
        if kind not in self.booted or not self.booted[kind].alive():
            folder = self.folder / "-".join(map(str, kind))
            folder.mkdir(exist_ok=True)
            self.booted[kind] = Machine(folder, self.kernel, self.folder / "initrd", *kind)
        return self.booted[kind]

    def stop(self):
        for machine in self.booted.values():
            machine.stop()


class ArmBench(Bench):
    """Builds for Arm and profiles in the guest. Reports and `run` are the host's."""

    def __init__(self, folder, machines, cpu="a64fx", shift=0, cores=1):
        super().__init__(folder)
        self.machines, self.kind = machines, (cpu, shift, cores)

    def build(self, source, *flags, output=None):
        compiler, *options = self.machines.compiler(COMPILERS[Path(source).suffix])
        return super().build(source, *options, *flags, compiler=compiler, output=output)

    def guest(self, script, status=0, user="root", paranoid=""):
        """Runs a shell script as 'root' or 'user'. `status=None` accepts any.

        The folder goes there and back. perf_event_paranoid is Debian's 3 unless given.
        """
        done = self.machines.get(*self.kind).run(script, self.folder, user, paranoid)
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def profile(self, *arguments, env=None, **options):
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        return self.guest(shlex.join(["env", *settings, "prof-run", *map(str, arguments)]),
                          **options)
