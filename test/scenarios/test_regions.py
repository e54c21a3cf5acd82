"""Named regions, --region and pauses, against what test/programs/regions_* do and measure."""
import csv
import io
import shutil
import signal
import struct
from pathlib import Path

import pytest

from harness import MPIS, PROF_RUN, PROGRAMS, Bench, line_of, measured, mpirun, row, warnings

TREE = Path(PROF_RUN).parent.parent
INCLUDE = f"-I{TREE / 'include'}"
ODD_NAME = 'a "<b>",\n\ufffd='
SLACK_S = 0.002  # for the two clocks' rates and roundings
WORK = {"compute", "exchange", "unnamed", "skipped", "nap"}


class Run:
    """One recording, and what the program measured of itself."""

    def __init__(self, bench, name, *arguments, **options):
        self.bench, self.name = bench, name
        self.done = bench.profile("-o", name, *arguments, **options)
        self.own = measured(self.done.stdout)

    def report(self, *arguments):
        return self.bench.report(self.name, *arguments)

    def text(self, *arguments, **options):
        return self.bench.text(self.name, *arguments, **options)

    def check_work(self, expected, *selection):
        """A sample at the very edge of a region can fall on its other side."""
        report = self.report("--functions", *selection)
        seconds = {r["function"]: r["total_s"] for r in report["rows"] if r["function"] in WORK}
        assert expected <= set(seconds)
        assert sum(seconds[name] for name in set(seconds) - expected) < sum(seconds.values()) / 8

    def check_time(self, seconds, name):
        assert self.own[f"{name}.least"] - SLACK_S <= seconds <= self.own[f"{name}.most"] + SLACK_S


def calls_of(report):
    return {r["region"]: r["calls"] for r in report["rows"]}


def warned(report, words):
    return any(words in warning for warning in report["quality"]["warnings"])


def chunk_flags(launch):
    """By tag, of a finished rank 0, as docs/format.md has them."""
    [path] = launch.glob("*/rank-00000.prof")
    data, at, flags = path.read_bytes(), 68, {}
    while at < len(data):
        tag, bits, _, size = struct.unpack_from("<4sIII", data, at)
        flags[tag] = bits
        at += 16 + size + 4
    return flags


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("regions"))
    bench.build("regions_known.c", "-fopenmp", INCLUDE, output="known")
    return bench


@pytest.fixture(scope="module")
def nest(known):
    return Run(known, "nest", "./known", "nest")


@pytest.fixture(scope="module")
def team(known):
    return Run(known, "team", "-F", "2000", "./known", "team")


@pytest.fixture(scope="module")
def paused(known):
    return Run(known, "paused", "--start-paused", "-e", "page-faults", "./known", "pauses")


@pytest.fixture(scope="module", params=MPIS)
def ranks(request, tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("ranks"))
    program = bench.build("regions_mpi.c", INCLUDE, compiler=f"mpicc.{request.param}")
    run = Run(bench, "ranks", "--start-paused", "--trace", program,
              launcher=mpirun(request.param, 2))
    run.mpi, run.program = request.param, program
    return run


def test_calls_times_and_nesting(nest):
    report = nest.report("--regions")
    assert calls_of(report) == {
        "first": 1, "setup": 1, "solve": 5, "halo": 5, "down": 1000, "ping": 51, "pong": 50,
        "level 0": 2, "level 1": 2, "level 2": 2, ODD_NAME: 1, "brief": 1040, "child": 1}
    assert nest.own["errno_kept"]
    for name in "setup", "solve", "halo":
        nest.check_time(row(report, region=name)["time_s"], name)
    solve, halo = row(report, region="solve"), row(report, region="halo")
    assert (solve["inside"], halo["inside"]) == (None, "solve")
    assert solve["self_s"] == pytest.approx(solve["time_s"] - halo["time_s"], abs=1e-6)
    assert solve["share"] == pytest.approx(solve["time_s"] / report["run"]["wall_s"])
    assert {r["open_calls"] for r in report["rows"]} == {0}


def test_recursion_counts_its_time_once(nest):
    report = nest.report("--regions")
    for name in "down", "ping":
        assert 0.01 <= row(report, region=name)["time_s"] <= nest.own[f"{name}.most"] + SLACK_S


def test_names_stay_text(nest):
    table = nest.text("--regions", "--format", "csv").stdout
    names = {r["region"] for r in csv.DictReader(io.StringIO(table))}
    assert ODD_NAME.replace("\n", " ") in names
    assert calls_of(nest.report("--regions", "--region", "level 1 ")) == {"level 1": 2}


def test_a_region_selects_its_samples_and_its_sleep(nest):
    nest.check_work({"compute", "exchange"}, "--region", "solve")
    nest.check_work({"exchange"}, "--region", "halo")
    nest.check_work({"nap"}, "--region", "setup")
    report = nest.report("--ranks", "--region", "solve")
    nest.check_time(row(report)["wall_s"], "solve")
    nest.check_time(row(report)["thread_s"], "solve")
    assert row(report)["max_rss_bytes"] is None
    assert report["run"]["region"] == "solve"
    assert set(calls_of(nest.report("--regions", "--region", "solve"))) == {"solve", "halo"}


def test_exports_packs_and_windows(nest):
    stacks = nest.bench.stacks("nest", "--region", "halo")
    assert sum(s for path, s in stacks.items() if "compute" in path) < sum(stacks.values()) / 8
    nest.check_time(sum(stacks.values()), "halo")
    nest.text("--pack", "nest.pack")
    assert (nest.bench.report("nest.pack", "--regions", "--region", "solve")["rows"] ==
            nest.report("--regions", "--region", "solve")["rows"])
    windowed = row(nest.report("--regions", "--time", "0.001:"), region="solve")
    assert windowed["calls"] is None and windowed["sampled"] and windowed["time_s"] > 0
    nest.check_work({"exchange"}, "--region", "halo", "--time", "0.001:")


def test_what_cannot_be_selected_is_refused(nest):
    said = nest.text("--region", "slove", status=1).stderr
    assert "'slove'" in said and "'halo'" in said and "'solve'" in said
    assert "use --region 'solve'" in nest.bench.text("--regions", "solve", status=2).stderr
    for view in "--stuck", "--memory", "--critical-path", "--list":
        assert "leave out --region" in nest.text(view, "--region", "solve", status=2).stderr


def test_mistakes_limits_and_a_kill(known):
    run = Run(known, "mistakes", "./known", "mistakes", status=-signal.SIGKILL)
    report = run.report("--regions")
    calls = calls_of(report)
    assert (calls["outer"], calls["forgotten"], calls["x" * 255]) == (1, 1, 1)
    assert calls["deep"] + calls["deeper"] == 256
    steps = sum(name.startswith("step ") for name in calls)
    assert steps == 4096 - 7 and calls["[other]"] == 5000 - steps + 300 - 256
    last = row(report, region="last")
    assert last["open_calls"] == 1 and last["time_s"] >= 0.05 - SLACK_S
    for words in ("'forgotten' was still open", "'never begun' was ended", "over 4096 regions",
                  "over 256 deep", "cut after 255 bytes"):
        assert warned(report, words)


def test_regions_shorter_than_a_sample(known):
    run = Run(known, "fine", "-F", "2000", "./known", "fine")
    assert calls_of(run.report("--regions")) == dict.fromkeys(["left", "right"], run.own["rounds"])
    assert run.report("--regions")["quality"]["overhead"]["named_regions_s"] > 0
    for name, other in ("left", "right"), ("right", "left"):
        seconds = {r["function"]: r["self_s"]
                   for r in run.report("--functions", "--region", name)["rows"]}
        assert seconds.get(other, 0) < seconds[name] / 5


def test_workers_are_in_their_openers_region(team):
    team.check_work({"compute"}, "--region", "teamed", "--thread", "1")
    team.check_work({"exchange"}, "--region", "around", "--thread", "1")
    assert row(team.report("--openmp", "--region", "teamed"))["calls"] == 3
    assert row(team.report("--openmp"), function="team_of_two")["calls"] == 6
    assert len(team.report("--threads", "--region", "before")["rows"]) == 1
    # It is idle, and as much a part of the region as while it works.
    worker = row(team.report("--threads", "--region", "serial"), thread=1)
    team.check_time(worker["wall_s"], "serial")
    assert worker["compute_s"] < worker["openmp_s"]
    waits = team.report("--waits", "--region", "serial")["rows"]
    assert sum(wait["wait_s"] for wait in waits) == pytest.approx(worker["openmp_s"], rel=0.05)


def test_other_threads_and_processes(known):
    run = Run(known, "others", "--heap", "./known", "others")
    # Its three threads live one after another.
    assert row(run.report("--regions"), region="turn")["elapsed_s"] > 2 * 0.02
    [heap] = run.report("--heap", "--region", "parent")["totals"]
    assert 4 << 20 <= heap["allocated_bytes"] < 16 << 20


def test_a_region_within_a_team(team):
    report = team.report("--regions")
    within = row(report, region="within")
    assert (within["calls"], within["max_threads"], within["inside"]) == (2, 2, "around")
    assert within["time_s"] >= 0.1 - SLACK_S and row(report, region="around")["max_threads"] == 1
    team.check_time(row(report, region="teamed")["time_s"], "teamed")
    report = team.report("--openmp", "--region", "within")
    assert row(report)["calls"] is None and warned(report, "lies within them")


def test_paused_time_is_in_no_figure(paused):
    report = paused.report("--regions")
    assert calls_of(report) == {"whole": 1, "seen": 3}
    paused.check_time(row(report, region="whole")["time_s"], "recorded")
    paused.check_time(report["run"]["wall_s"], "recorded")
    assert report["run"]["paused_s"] >= 0.1 and warned(report, "recording paused for")
    for thread in paused.report("--threads")["rows"]:
        paused.check_time(thread["thread_s"], "recorded")
    paused.check_work({"compute", "exchange"})
    assert row(paused.report("--openmp"))["calls"] == 3
    # It had 20,000 while it was paused.
    assert row(paused.report("--counters"), event="page-faults")["total"] < 2000


def test_earlier_releases_refuse_pauses_but_not_regions(nest, paused):
    assert chunk_flags(paused.bench.folder / "paused")[b"PAUS"] & 1
    flags = chunk_flags(nest.bench.folder / "nest")
    assert b"PAUS" not in flags and not flags[b"REGN"] & 1


def test_mpi_calls_by_region_and_without_pauses(ranks):
    def counts(*selection):
        return {r["function"]: (r["calls"], r["bytes_sent"])
                for r in ranks.report("--mpi", *selection)["rows"] if not r["sampled"]}

    assert counts() == {"MPI_Allreduce": (2 * 9, 2 * 4 * (6 + 64 + 2)), "MPI_Barrier": (12, 0)}
    assert counts("--region", "small") == {"MPI_Allreduce": (2 * 7, 2 * 4 * (6 + 64))}
    assert counts("--region", "large") == {"MPI_Allreduce": (2 * 4, 2 * 4 * 64)}
    assert counts("--region", "seldom") == {"MPI_Barrier": (4, 0)}
    for view in "--mpi-sizes", "--mpi-matrix":
        assert not ranks.report(view, "--region", "small")["rows"]
    assert "not kept by region" in ranks.text("--mpi-sizes", "--region", "small").stdout


@pytest.mark.alone
def test_spread_and_waits_across_ranks(ranks):
    alone = row(ranks.report("--regions"), region="alone")
    assert (alone["calls"], alone["ranks_entered"], alone["max_rank"]) == (6, 1, 0)
    assert alone["min_s"] == 0 and alone["max_s"] >= 6 * 0.02 - SLACK_S
    assert warned(ranks.report("--ranks", "--region", "alone"), "rank 1: never in that region")
    # Without pauses, since a rank that is held up at one leaves the other's waits unknown.
    run = Run(ranks.bench, "unpaused", "-F", "1000", ranks.program, "unpaused",
              launcher=mpirun(ranks.mpi, 2))
    waits = run.report("--waits", "--region", "often")["rows"]
    in_mpi = row(run.report("--mpi", "--region", "often"))["time_s"]
    assert {wait["call"] for wait in waits} <= {"MPI_Barrier"}
    assert sum(wait["wait_s"] for wait in waits) <= in_mpi + SLACK_S
    if in_mpi != pytest.approx(4 * 0.02, rel=0.15) or "no_cpu" in {w["verdict"] for w in waits}:
        pytest.skip("this machine's other load hid the cause")
    # The cause lies outside the region.
    assert line_of("regions_mpi.c", "BURN") in {wait["cause_line"] for wait in waits}


def test_what_pauses_make_unknown(ranks):
    assert "pauses left out calls" in ranks.text("--critical-path", status=1).stderr
    run = Run(ranks.bench, "apart", "--start-paused", ranks.program, "apart",
              launcher=mpirun(ranks.mpi, 2))
    report = run.report("--waits")
    assert not report["rows"] and warned(report, "others that were paused")
    assert warned(report, "rank 0: nothing was recorded")


def test_delay_and_duration(bench):
    bench.profile("--delay", "0.1", "--duration", "0.1", "sleep", "0.6")
    run = bench.report("--ranks")["run"]
    assert run["paused_s"] >= 0.1 - SLACK_S and 0.1 - SLACK_S <= run["wall_s"] < 0.5


@pytest.mark.parametrize("option, fix", [("--start-paused", "call rankprof_resume"),
                                         ("--delay=1000", "give a shorter one")])
def test_a_run_that_recorded_nothing_says_why(bench, option, fix):
    [warning] = warnings(bench.profile(option, "true").stderr)
    assert "nothing was recorded" in warning and fix in warning
    report = bench.report("--functions")
    assert not report["rows"] and warned(report, fix)
    assert "nothing was recorded" in bench.text().stdout


@pytest.mark.parametrize("option", ["--delay=-1", "--delay=5m", "--delay=nan", "--duration=0"])
def test_bad_seconds(bench, option):
    assert "takes seconds" in bench.profile(option, "true", status=125).stderr


def check_plain(bench, program, expected):
    assert bench.run(program).stdout == "done\n"
    assert bench.profile(program).stdout == "done\n"
    assert calls_of(bench.report("--regions")) == expected


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-std=c89 -fno-pie -no-pie"),
    ("g++", "-std=c++98 -Wold-style-cast -fuse-ld=gold"),
    ("gcc", "-std=c11 -D_FORTIFY_SOURCE=2 -flto -include unistd.h")])
def test_the_header_needs_no_library(bench, compiler, flags):
    program = bench.build("regions_plain.c", INCLUDE, "-pedantic", "-Wall", "-Wextra", "-Werror",
                          *flags.split(), compiler=compiler)
    check_plain(bench, program, {"plain": 3, **({"unended": 3} if compiler == "g++" else {})})
    assert {r["open_calls"] for r in bench.report("--regions")["rows"]} == {0}


def test_the_header_leaves_a_library_free_to_unload(bench):
    library = bench.build("regions_plain.c", INCLUDE, "-DLIBRARY", "-shared", "-fPIC",
                          compiler="g++", output="libplain.so")
    kinds = {line.split()[-2] for line in bench.run("nm", "-D", library).stdout.splitlines()}
    assert "T" in kinds and "u" not in kinds


def test_from_a_library_and_in_a_static_program(bench):
    library = bench.build("regions_plain.c", INCLUDE, "-DLIBRARY", "-shared", "-fPIC",
                          "-fvisibility=protected", "-Wl,-z,defs", output="libplain.so")
    (bench.folder / "main.c").write_text("void plain(void);\nint main(void) { plain(); }\n")
    check_plain(bench, bench.build(bench.folder / "main.c", library), {"plain": 3})
    check_plain(bench, bench.build("regions_plain.c", INCLUDE, "-static"), {})
    assert "need the probe" in bench.text("--region", "plain", status=1).stderr


def test_other_uses_of_confstr_pass(bench):
    assert bench.profile("getconf", "PATH").stdout == bench.run("getconf", "PATH").stdout


def test_pkg_config_and_fortran_from_a_moved_installation(bench):
    for folder in "include", "share/pkgconfig":
        shutil.copytree(TREE / folder, bench.folder / "moved" / folder)

    def ask(question):
        return bench.run("pkg-config", question, "rankprof",
                         env={"PKG_CONFIG_PATH": "moved/share/pkgconfig"}).stdout.split()

    [module], [flag] = ask("--variable=fortran_module"), ask("--cflags")
    assert (bench.folder / flag[2:]).samefile(bench.folder / "moved/include")
    assert not ask("--libs")
    bench.run("gfortran", "-std=f2003", "-Wall", "-Werror", "-fopenmp", module,
              PROGRAMS / "regions_fortran.f90", "-o", "free")
    check_plain(bench, "./free", {"main": 1, "sweep 0": 2, "sweep 1": 2, "team": 2})
    lines = ("include 'rankprof.f90'", "use rankprof", "call rankprof_begin('old')",
             "call rankprof_end('old')", "print '(a)', 'done'", "end")
    (bench.folder / "fixed.f").write_text("".join(f"      {line}\n" for line in lines))
    bench.run("gfortran", flag, "fixed.f", "-o", "fixed")
    check_plain(bench, "./fixed", {"old": 1})
