"""Many ranks at once go easy on the file system, and share the locked memory."""
import os
import re
import shutil
from collections import Counter

import pytest

from harness import PROF_RUN, mpirun, warnings

# Root without its privileges has a user's limits.
AS_USER = [] if os.geteuid() else ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
DATA_CALLS = {"pwrite64", "sendfile"}
RANK_CALLS = 5  # mkdir, and open, ftruncate, fstat and close of the rank file
FIRST_CALLS = 2  # two more mkdir, for a rank that finds no -o folder
BINARY_CALLS = 2  # a look for the copy, and a claim
COPY_CALLS = 10  # for the rank that wins the claim


def traced(bench, name, launcher, *command, env=None):
    """Each rank's system calls on anything under the -o folder, as strace saw them."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    if bench.run("strace", "true", status=None).returncode:
        pytest.skip("this machine allows no ptrace")
    output, logs = bench.folder / "shared", bench.folder / name
    logs.mkdir()
    strace = ("exec strace --follow-forks --output-separately --decode-fds=path --seccomp-bpf "
              f'--trace=%file,%desc --output={logs}/$PMI_RANK "$@"')
    done = bench.run(*launcher, "sh", "-c", strace, "sh", PROF_RUN, "-o", output, *command, env=env)
    assert warnings(done.stderr) == []
    calls = {}
    for log in logs.iterdir():
        calls.setdefault(int(log.stem), []).extend(
            line for line in log.read_text().splitlines()
            if re.search(f'[<"]{re.escape(str(output))}', line) and not line.startswith("execve"))
    return calls


def metadata(lines):
    return [line for line in lines if line.split("(")[0] not in DATA_CALLS]


def copies(calls):
    """How often each binary's copy was begun."""
    return Counter(name for lines in calls.values() for line in lines
                   for name in re.findall(r'^openat\(.*/\.copying-(\w+)", .* = \d', line))


@pytest.mark.parametrize("ranks, seconds, earlier", [(2, 1.1, 0), (16, 0.05, 500)])
def test_a_rank_makes_a_fixed_number_of_metadata_calls(bench, ranks, seconds, earlier):
    program = bench.build("ending.c")
    for number in range(earlier):
        (bench.folder / f"shared/hydra-{number:010x}").mkdir(parents=True)
    calls = traced(bench, "log", mpirun("mpich", ranks), program, 0, seconds)

    saved = {path.name: path for path in (bench.folder / "shared/modules").iterdir()}
    usual = RANK_CALLS + FIRST_CALLS * (not earlier) + BINARY_CALLS * len(saved)
    assert sorted(calls) == list(range(ranks))
    for rank, lines in calls.items():
        own = sum(copies({rank: lines}).values())
        assert RANK_CALLS <= len(metadata(lines)) <= usual + own * COPY_CALLS, lines
        assert not any(line.startswith(("getdents", "fsync", "fdatasync")) for line in lines)
    assert copies(calls) == dict.fromkeys(saved, 1)
    assert program.read_bytes() in [path.read_bytes() for path in saved.values()]
    assert bench.report("--ranks", "shared")["quality"]["ranks_present"] == ranks


def test_a_binary_is_copied_once(bench):
    program, modules = bench.build("ending.c"), bench.folder / "shared/modules"

    def rank(number, launch):
        env = {"PMI_RANK": str(number), "PMI_SIZE": "2", "PMI_JOBID": launch}
        return copies(traced(bench, f"{launch}{number}", [], program, 0, 0.05, env=env))

    assert rank(0, "first")
    [copy] = [path for path in modules.iterdir() if path.read_bytes() == program.read_bytes()]
    assert copy.name not in rank(0, "second")
    # As on a host whose cached listing does not have it yet.
    copy.unlink()
    assert copy.name not in rank(1, "first")
    assert copy.name in rank(0, "third")


def test_earlier_launches_of_the_same_name_are_not_tried_one_by_one(bench):
    env = {"PMI_RANK": "0", "PMI_SIZE": "1", "PMI_JOBID": "always the same"}
    bench.profile("-o", "shared", "true", env=env)
    [first] = (bench.folder / "shared").glob("pmi-*")
    for number in range(2, 1001):
        os.symlink(first, f"{first}.{number}")
    [lines] = traced(bench, "log", [], "true", env=env).values()
    assert (first.parent / f"{first.name}.1001/rank-00000.prof").exists()
    assert len([line for line in lines if "rank-00000.prof\"" in line]) <= 2 + 2 * 10


# The default of Linux since 5.16, and before.
@pytest.mark.parametrize("kib, mpi", [(8192, "mpich"), (64, "openmpi")])
def test_64_ranks_are_all_sampled_within_the_locked_memory(bench, kib, mpi):
    limit = ["prlimit", f"--memlock={kib * 1024}"]
    if bench.run(*limit, "true", status=None).returncode:
        pytest.skip(f"this user may not lock {kib} KiB")
    program = bench.build("mpi_crowded.c", compiler=f"mpicc.{mpi}")
    done = bench.profile(program, 0.02, launcher=[*AS_USER, *limit, *mpirun(mpi, 64)])
    assert warnings(done.stderr) == []
    assert done.stdout.split() == ["64", str(kib * 1024)]
    rows = bench.report("--callers", "work", "--per-rank")["rows"]
    assert [r["rank"] for r in rows if r["function"] == "main"] == list(range(64))
