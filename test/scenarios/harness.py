"""What the scenario tests share."""
import json
import math
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
PROF_RUN = shutil.which("prof-run")
PROF_REPORT = shutil.which("prof-report")
COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}
MPIS = ["openmpi", "mpich"]
# With these, more than the source and the flags goes into a build, or more than one file comes out.
NOT_REUSABLE = re.compile("[^-]|-[IL]|-gsplit-dwarf")
UNSEEN_S = 0.02  # more than a few new threads run before they are found
# MPICH's launcher can die of SIGPIPE if it passes the end of its input on to ranks that have ended.
ENDLESS_INPUT = os.pipe()[0]

built = {}


def mpirun(mpi, ranks):
    """The launcher's command line, for any number of ranks on any machine."""
    if mpi == "openmpi":
        return ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe",
                "--mca", "pml", "ob1",  # skips 0.2 s of looking for a fabric
                "--bind-to", "none", "-n", str(ranks)]
    return ["mpiexec.mpich", "-n", str(ranks)]


def inflate_debug_files(folder):
    """Has later reports read plain copies of the C library's debug files, if it has any.

    Inflating them would take two thirds of the time of each small report.
    """
    bench = Bench(folder)
    for library in re.findall(r"/\S+", bench.run("ldd", PROF_REPORT).stdout):
        for digits in re.findall(r"Build ID: (\w+)", bench.run("readelf", "-n", library).stdout):
            name = Path(".build-id", digits[:2], digits[2:] + ".debug")
            if ("/usr/lib/debug" / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                bench.run("objcopy", "--decompress-debug-sections", "/usr/lib/debug" / name, name)
    os.environ["RANKPROF_DEBUG_DIRS"] = str(folder)


def measured(output):
    """What a test program measured of itself, from its lines 'NAME NUMBER'."""
    pairs = (line.split() for line in output.splitlines())
    return {pair[0]: float(pair[1]) for pair in pairs if len(pair) == 2}


def line_of(source, marker):
    """The number of the one line of a test program that holds the marker."""
    lines = (PROGRAMS / source).read_text().splitlines()
    [number] = [i for i, text in enumerate(lines, 1) if marker in text]
    return number


def tolerance(share, samples):
    """Four standard errors of a sampled share, and a sample at each end."""
    return 4 * math.sqrt(share * (1 - share) / samples) + 2 / samples


def row(report, **keys):
    """The one row of a JSON report that has these values."""
    found = [r for r in report["rows"] if keys.items() <= r.items()]
    assert len(found) == 1, f"{keys} in {report['rows'][:12]}"
    return found[0]


class Bench:
    """A folder to build, run and report in."""

    def __init__(self, folder):
        self.folder = folder

    def run(self, *command, status=0, env=None, **options):
        """Runs to the end. `status=None` accepts any; `env` adds."""
        if "input" not in options:
            options.setdefault("stdin",
                               ENDLESS_INPUT if "mpiexec.mpich" in command else subprocess.DEVNULL)
        done = subprocess.run(
            [str(word) for word in command], cwd=self.folder,
            env={**os.environ, **(env or {})}, capture_output=True,
            encoding="utf-8", errors="replace", timeout=120, **options)
        assert status is None or done.returncode == status, done.stderr
        return done

    def build(self, source, *flags, compiler=None, output=None):
        """Compiles a file of test/programs with -O2 -g, then the flags."""
        source = PROGRAMS / source
        output = self.folder / (output or source.stem)
        command = (compiler or COMPILERS[source.suffix], "-O2", "-g", source, *map(str, flags))
        if command in built:
            output.unlink(missing_ok=True)
            output.write_bytes(built[command])
            output.chmod(0o755)
            return output
        self.run(*command, "-o", output)
        if source.parent == PROGRAMS and not any(NOT_REUSABLE.match(str(flag)) for flag in flags):
            built[command] = output.read_bytes()
        return output

    def profile(self, *arguments, launcher=(), **options):
        return self.run(*launcher, PROF_RUN, *arguments, **options)

    def profile_whole(self, *arguments, **options):
        """For a test that needs every sample. If the machine held the recorder up for longer than
        its rings last, and the profile says so, the program is run again, twice at most."""
        for tries_left in 2, 1, 0:
            done = self.profile(*arguments, **options)
            [launch] = re.findall("prof-run: profile in (.*); to read", done.stderr)
            report = self.report("--functions", launch)
            unseen = sum(r["max_s"] for r in report["rows"] if r["function"] == "[not sampled]")
            if not (tries_left and (report["quality"]["lost_samples"] or unseen > UNSEEN_S)):
                return done
            shutil.rmtree(self.folder / launch)

    def text(self, *arguments, **options):
        return self.run(PROF_REPORT, *arguments, **options)

    def report(self, *arguments, **options):
        done = self.text("--format", "json", *arguments, **options)
        return json.loads(done.stdout)

    def stacks(self, *arguments):
        """Seconds by call path, a tuple of names with the root first."""
        lines = self.text("--export", "folded", *arguments).stdout.splitlines()
        pairs = (line.rsplit(" ", 1) for line in lines)
        return {tuple(path.split(";")): int(us) / 1e6 for path, us in pairs}

    def start(self, *command, **options):
        """Starts in a process group of its own, which must be waited for."""
        return subprocess.Popen(
            [str(word) for word in command], cwd=self.folder,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
            start_new_session=True, **options)


def await_value(process, name):
    """The number in the next line 'NAME NUMBER' of a running program."""
    for line in process.stdout:
        if line.startswith(name + " "):
            return float(line.split()[1])
    raise AssertionError(f"no '{name}' line: {process.stderr.read()}")


def warnings(stderr):
    """What prof-run said, other than where the profile is."""
    return [line for line in stderr.splitlines()
            if line.startswith("prof-run: ")
            and not line.startswith("prof-run: profile in ")]


def in_private_mounts(*commands):
    """A prefix that runs shell commands, such as mounts, for one command."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no user namespaces")
    return [*unshare, "sh", "-c", " && ".join([*commands, 'exec "$@"']), "sh"]


def with_sysctl(name, value):
    """A prefix under which a kernel setting reads differently."""
    return in_private_mounts(f"echo {value} >{name}",
                             f"mount --bind {name} /proc/sys/kernel/{name}")
