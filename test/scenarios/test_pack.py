"""A packed file must report as its folder did, once the binaries and sources are gone."""
import os
import resource
import shutil
import signal
import sys
import time
import zlib

import pytest

from harness import MPIS, PROF_REPORT, PROGRAMS, Bench, line_of, mpirun, row, tolerance

SOURCE = "report_hybrid.c"
RANKS = 4
VIEWS = ["", "--functions", "--lines", "--tree --top 0", "--callers kernel", "--ranks", "--threads",
         "--nodes", "--memory", "--counters", "--mpi", "--mpi-sites", "--mpi-sizes", "--mpi-matrix",
         "--openmp", "--waits", "--efficiency", "--stuck", "--list", "--loops",
         "--annotate kernel --asm",
         "--functions --rank 2 --unfold-mpi", "--lines --per-rank --time 0.1:",
         "--lines --user-code /"]
RELEASED = PROGRAMS.parent / "pack" / "version-1"


def answer(bench, view, profile):
    report = bench.report(*view.split(), profile)
    if view == "--list":
        del report["rows"][0]["path"]
    if view == "--loops":
        # The code of the coldest functions is not packed.
        report["rows"] = [each for each in report["rows"] if each["share"] > 0.01]
        assert report["rows"]
    return report


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A launch whose program and source are still there. Tests change only copies of it."""
    bench = Bench(tmp_path_factory.mktemp("job"))
    for name in (SOURCE, "work.h"):
        shutil.copy(PROGRAMS / name, bench.folder)
    program = bench.build(bench.folder / SOURCE, "-fopenmp", compiler="mpicc.mpich")
    bench.profile("-e", "page-faults", program, launcher=mpirun("mpich", RANKS),
                  env={"OMP_WAIT_POLICY": "passive"})
    bench.text("--pack", "job.pack")
    return bench


@pytest.fixture
def launch(job, bench):
    """The launch's folder in a copy of the job's profile."""
    shutil.copytree(job.folder / "prof.out", bench.folder / "prof.out")
    [first] = bench.folder.glob("prof.out/*/rank-00000.prof")
    return first.parent


@pytest.fixture
def away(job, tmp_path_factory):
    """Takes the job's program and sources away, until the test ends."""
    hidden = tmp_path_factory.mktemp("hidden") / "job"
    yield lambda: job.folder.rename(hidden)
    if hidden.exists():
        shutil.rmtree(job.folder, ignore_errors=True)
        hidden.rename(job.folder)


def names_in(bench):
    return sorted(path.name for path in bench.folder.iterdir())


def hot_row(report):
    return row(report, line=line_of(SOURCE, "the hot line"), function="kernel")


def test_every_view_is_the_same_without_binaries_and_sources(bench, launch, away):
    before = {view: answer(bench, view, "prof.out") for view in VIEWS}
    stacks = bench.stacks()
    [line] = bench.text("--pack", "run.pack").stdout.splitlines()
    assert line.startswith(f"Packed {launch.name} into run.pack") and f"{RANKS} ranks" in line
    assert names_in(bench) == ["prof.out", "run.pack"]

    away()
    shutil.rmtree(bench.folder / "prof.out")
    for view in VIEWS:
        assert answer(bench, view, "run.pack") == before[view], view
    assert bench.stacks("run.pack") == stacks
    assert hot_row(before["--lines"])["source"] == "BURN(seconds); /* the hot line */"


def test_only_source_near_sampled_lines_is_kept(job):
    packed = (job.folder / "job.pack").read_bytes()
    sources = zlib.decompressobj().decompress(packed[packed.rindex(b"SRCS") + 20:])
    assert b"    BURN(seconds); /* the hot line */" in sources
    assert b"static void kernel(" in sources
    assert b"Rank 1 computes three times" not in sources


def test_instructions_can_be_left_out(job, bench, launch):
    assert "the instructions of" not in bench.text("--pack", "run.pack", "--no-code").stdout
    assert "the packed file lacks" in bench.text("--loops", "run.pack", status=1).stderr
    assert answer(bench, "--lines", "run.pack") == answer(job, "--lines", "job.pack")


def test_only_packing_needs_objdump(job, bench, launch):
    absent = {"RANKPROF_OBJDUMP": "/nowhere/objdump"}
    assert "will lack code" in bench.text("--pack", "run.pack", env=absent).stderr
    assert job.report("--loops", "job.pack", env=absent)["rows"][0]["function"] == "kernel"


def test_damaged_and_missing_ranks_give_the_same_warnings(bench, launch):
    os.truncate(launch / "rank-00000.prof", 100)
    (launch / "rank-00002.prof").unlink()
    for spoil in (lambda: (launch / "rank-00003.prof").rename(launch / "rank-00002.prof"),
                  (launch / "rank-00003.prof").mkdir):
        spoil()
        assert "unreadable)" in bench.text("--pack", "run.pack").stdout
        for view in ("--ranks", "--ranks --rank 1-3", "--ranks --rank 1,3", "--list"):
            assert answer(bench, view, "run.pack") == answer(bench, view, "prof.out"), view
    quality = bench.report("run.pack")["quality"]
    assert quality["ranks_present"] == 1 and "cut short" in quality["warnings"][0]


def test_a_lost_binary_is_told_when_packing_and_when_reporting(bench, launch, away):
    away()
    shutil.rmtree(bench.folder / "prof.out" / "modules")
    assert "report_hybrid has no names" in bench.text("--pack", "run.pack").stderr
    assert answer(bench, "--lines", "run.pack") == answer(bench, "--lines", "prof.out")


def test_a_lost_dwo_file_is_remembered(bench):
    bench.build("symbols_hot.c", "-c", "-gsplit-dwarf", output="hot.o")
    bench.run("gcc", "hot.o", "-o", "app")
    bench.profile("./app")
    (bench.folder / "hot.dwo").unlink()
    assert "hot.dwo, which is gone" in bench.text("--pack", "run.pack").stderr
    report = answer(bench, "--functions", "run.pack")
    assert report == answer(bench, "--functions", "prof.out")
    assert any("hot.dwo" in warning for warning in report["quality"]["warnings"])


def test_changed_and_moved_sources(job, bench, launch, away):
    def lines(*arguments):
        report = bench.report("--lines", *arguments)
        return hot_row(report)["source"], " ".join(report["quality"]["warnings"])

    away()
    assert "source not found" in bench.text("--pack", "none.pack").stderr
    job.folder.mkdir()
    shutil.copy(PROGRAMS / SOURCE, job.folder)
    assert "changed since the build" in bench.text("--pack", "changed.pack").stderr
    (job.folder / SOURCE).rename(bench.folder / SOURCE)
    assert "of 1 source file" in bench.text("--pack", "moved.pack", "--source-dir", ".").stdout
    found_later = lines("--source-dir", ".", "none.pack")
    (bench.folder / SOURCE).unlink()

    text, warnings = lines("none.pack")
    assert text is None and "source not found" in warnings
    text, warnings = lines("changed.pack")
    assert text is None and "changed since the build" in warnings
    text, warnings = lines("moved.pack")
    assert "the hot line" in text and "newer than the build" in warnings
    assert found_later == (text, warnings)


def test_a_pack_that_suffered_on_its_way(job, bench):
    packed = bytearray((job.folder / "job.pack").read_bytes())
    (bench.folder / "cut.pack").write_bytes(packed[:-1])
    assert "cut.pack: cut short" in bench.text("cut.pack", status=1).stderr
    packed[200] ^= 1
    (bench.folder / "hit.pack").write_bytes(packed)
    quality = bench.report("hit.pack")["quality"]
    assert quality["ranks_present"] == RANKS - 1
    assert "hit.pack: damaged since it was packed" in quality["warnings"][0]


@pytest.mark.parametrize("arguments, status, words", [
    ("--pack", 2, "needs the file to write"),
    ("--pack --lines", 2, "needs the file to write"),
    ("--pack x --lines", 2, "two views"),
    ("--pack x --rank 0", 2, "use --rank when you report on x"),
    ("--pack x --format json", 2, "use --format when"),
    ("--no-code", 2, "use it with --pack"),
    ("--pack x nowhere", 1, "no folder or label"),
    ("--pack x job.pack", 1, "packed already"),
    ("--pack prof.out", 1, "is a folder"),
    ("--pack nowhere/x", 1, "No such file"),
    ("--pack rank-00009.prof", 1, "named like a rank file"),
    ("--pack " + SOURCE, 1, "is not a packed profile"),
])
def test_refusals_leave_everything_alone(job, arguments, status, words):
    def state():
        return {path: path.stat().st_mtime_ns for path in job.folder.rglob("*")}

    before = state()
    [message] = job.text(*arguments.split(), status=status).stderr.splitlines()
    assert words in message
    assert state() == before


def test_without_room_the_old_file_stays(job, bench):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    shutil.copy(RELEASED / "example.pack", bench.folder / "run.pack")
    done = bench.text("--pack", "run.pack", job.folder / "prof.out", preexec_fn=limit, status=1)
    assert "cannot write run.pack" in done.stderr
    assert names_in(bench) == ["run.pack"]
    assert (bench.folder / "run.pack").read_bytes() == (RELEASED / "example.pack").read_bytes()


def expect_whole(job, bench):
    assert names_in(bench) == ["prof.out", "run.pack"]
    for view in ("--functions --unfold-mpi", "--lines --per-rank", "--waits"):
        assert answer(bench, view, "run.pack") == answer(job, view, "job.pack"), view


@pytest.mark.parametrize("mpi, ranks", zip(MPIS, (3, RANKS + 2)))
def test_ranks_share_the_packing(job, bench, launch, mpi, ranks):
    done = bench.run(*mpirun(mpi, ranks), PROF_REPORT, "--pack", "run.pack")
    [line] = done.stdout.splitlines()
    assert f"with {min(ranks, RANKS)} processes: {RANKS} ranks" in line
    expect_whole(job, bench)


def test_a_report_does_not_replace_a_packed_file(bench, launch):
    bench.text("--pack", "run.pack")
    before = (bench.folder / "run.pack").read_bytes()
    assert "name another file" in bench.text("-o", "run.pack", "run.pack", status=1).stderr
    assert (bench.folder / "run.pack").read_bytes() == before


def slurm(rank, **more):
    return {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "2", "SLURM_PROCID": str(rank), **more}


def step(rank):
    return slurm(rank, SLURM_STEP_ID="0", RANKPROF_PACK_TIMEOUT="1")


@pytest.mark.parametrize("variables", [slurm(0), slurm(0, SLURM_STEP_ID="4294967290")],
                         ids=["batch script", "interactive shell"])
def test_inherited_variables_promise_no_ranks(job, bench, launch, variables):
    done = bench.run("sh", "-c", '"$0" --pack run.pack; exit $?', PROF_REPORT, env=variables)
    assert f"): {RANKS} ranks" in done.stdout and "sign of life" not in done.stderr
    expect_whole(job, bench)


def start_rank_0(bench):
    """Returns it with the claim on share 1 made, as by a rank that then died."""
    plan = bench.folder / "run.pack.parts" / "rankprof-share-plan"
    stale = plan.read_bytes() if plan.exists() else None
    lead = bench.start(PROF_REPORT, "--pack", "run.pack", env={**os.environ, **step(0)})
    while lead.poll() is None:
        try:
            posted = plan.read_bytes()
        except FileNotFoundError:
            posted = b""
        if len(posted) == 16 and posted != stale:
            attempt = int.from_bytes(posted[8:], sys.byteorder)
            (plan.parent / f"rankprof-share-{attempt:016x}-1.claim").touch()
            return lead
        time.sleep(0.01)
    raise AssertionError(lead.communicate())


def test_a_dead_rank_and_an_earlier_attempt_do_no_harm(job, bench, launch):
    killed = start_rank_0(bench)
    killed.kill()
    killed.communicate()
    [draft] = bench.folder.glob("run.pack.*.tmp")
    draft.unlink()
    [claim] = bench.folder.glob("run.pack.parts/*.claim")
    shutil.copy(RELEASED / "example.pack", claim.with_suffix(".part"))

    lead = start_rank_0(bench)
    assert "rank 1 of prof-report gave no sign of life for 1 s" in lead.communicate()[1]
    assert lead.returncode == 0
    late = bench.text("--pack", "run.pack", env=step(1))
    assert late.stdout + late.stderr == ""
    expect_whole(job, bench)


def test_an_interrupted_packing_leaves_nothing(bench, launch):
    lead = start_rank_0(bench)
    lead.terminate()
    lead.communicate()
    assert lead.returncode == -signal.SIGTERM
    assert names_in(bench) == ["prof.out"]


def test_a_rank_without_rank_0_gives_up(bench, launch):
    assert "saw no rank 0" in bench.text("--pack", "run.pack", env=step(1), status=1).stderr
    assert names_in(bench) == ["prof.out"]


def test_a_spare_rank_does_not_claim_a_file_that_nobody_made(bench, launch):
    variables = step(RANKS) | {"SLURM_NTASKS": str(RANKS + 1)}
    assert "saw no rank 0" in bench.text("--pack", "own.pack", env=variables, status=1).stderr


def test_format_version_1_stays_readable(bench):
    packed = RELEASED / "example.pack"
    functions = bench.report("--functions", packed)
    heavy, light = (row(functions, function=name)["total_s"] for name in ("heavy", "light"))
    samples = functions["quality"]["samples"]
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=tolerance(0.75, samples))
    assert functions["run"]["label"] == "example"
    assert "-O2" in functions["run"]["compilers"][0]["flags"]
    hottest = bench.report("--lines", packed)["rows"][0]
    assert (hottest["function"], hottest["line"]) == (
        "spin", line_of(RELEASED / "example.c", "/* hot */"))
    assert hottest["source"].endswith("/* hot */")
