"""prof-report --export: other tools read each profile format, and find the report's numbers."""
import os
import re
import resource
import shutil
import signal
from collections import Counter, defaultdict

import pytest

import export_readers as read
from harness import PROF_REPORT, PROGRAMS, Bench, line_of, mpirun, row

SOURCE = "export_job.c"
FORMATS = ["cube", "tau", "callgrind", "pprof", "speedscope"]
# The program's own numbers.
RANKS, PAGES, EXCHANGES, BYTES, REGIONS = 2, 4000, 2 * 30, 1000, 5
# Cube goes by a file's name. The others must not need to.
FILES = {name: "job.cubex" if name == "cube" else name for name in FORMATS}
ODD = b"a\"b<c>&=>\\d\n\xff"
SHOWN = "a\"b<c>&=>\\d \ufffd"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("export"))
    program = bench.build(SOURCE, "-fopenmp", compiler="mpicc.openmpi")
    bench.profile("-F", 1000, "-e", "page-faults", "--trace", program,
                  launcher=mpirun("openmpi", RANKS), env={"OMP_WAIT_POLICY": "passive"})
    # Reports on a packed file read no debug information, and are the quicker for it.
    bench.text("--pack", "job.pack", "--no-code")
    bench.functions = bench.report("--functions", "job.pack")
    for name in FORMATS:
        bench.text("--export", name, "-o", FILES[name], "job.pack")
    return bench


def seconds_by_function(bench, name, path):
    """Each function's own time and its total, as the format's reader has them."""
    path = bench.folder / path
    if name == "speedscope":
        stacks = Counter()
        for beats in read.speedscope(path).values():
            for stack, seconds in beats:
                stacks[stack] += seconds
        return read.by_function(stacks)
    if name == "cube":
        return read.by_function(read.Cube(path).stacks("time"))
    if name == "tau":
        tables = read.tau_functions(next(path.glob("MULTI__TIME"), path))
    elif name == "pprof":
        tables = read.pprof_functions(bench, path)
    else:
        tables = read.callgrind_functions(bench, path)
    unit = 1e-9 if name == "pprof" else 1e-6
    return [Counter({key: value * unit for key, value in table.items()}) for table in tables]


def expect_times(tables, report):
    rows = defaultdict(list)
    for entry in report["rows"]:
        rows[entry["function"]].append(entry)
    for table, key in zip(tables, ("self_s", "total_s")):
        # An export tells namesakes apart, as "f (a.c)" or "f #2", where the JSON has other keys.
        found = Counter()
        for label, seconds in table.items():
            found[label if label in rows else re.sub(r" (\([^()]*\)|#\d+)$", "", label)] += seconds
        for name in {*rows, *found}:
            assert found[name] == pytest.approx(sum(r[key] for r in rows[name]), abs=2e-4), name


@pytest.mark.parametrize("name", FORMATS)
def test_every_function_has_the_reports_times(job, name):
    tables = seconds_by_function(job, name, FILES[name])
    expect_times(tables, job.functions)
    # Six stretches of 10 ms on each rank, however often the recursion has a function on the stack.
    assert tables[1]["ping"] == pytest.approx(RANKS * 0.06, rel=0.3)


@pytest.mark.parametrize("selection", ["--rank 1 --thread 1", "--time {middle}: --unfold-mpi"])
def test_selections_apply(job, selection):
    wall_s = job.report("--ranks", "job.pack")["rows"][0]["wall_s"]
    selection = [*selection.format(middle=wall_s / 2).split(), "job.pack"]
    report = job.report("--functions", *selection)
    part_s, whole_s = (sum(r["self_s"] for r in of["rows"]) for of in (report, job.functions))
    assert 0 < part_s < 0.9 * whole_s
    for name in FORMATS:
        job.text("--export", name, "-o", f"part.{FILES[name]}", *selection)
        expect_times(seconds_by_function(job, name, f"part.{FILES[name]}"), report)
    cube = read.Cube(job.folder / "part.job.cubex")
    assert any(remark.startswith(f"Selection: {selection[0]}") for remark in cube.remarks)
    if selection[0] == "--time":
        assert list(cube.values) == ["time"], "what was not measured is left out"
    else:
        assert [location[1:] for location in cube.locations] == [(1, 1)]
        [(seat, profile)] = read.tau(job.folder / "part.tau/MULTI__TIME").items()
        assert (seat, profile.metadata["Rank"], profile.metadata["Thread"]) == ((0, 0), "1", "1")


def test_a_folder_gives_what_its_packed_file_gives(job):
    [launch] = (path.name for path in (job.folder / "prof.out").iterdir() if path.name != "modules")
    [receipt] = job.text("--export", "cube").stdout.splitlines()
    assert re.fullmatch(rf"Wrote {launch}.cubex \(.*, 2 ranks\); .* cube {launch}.cubex", receipt)
    loose, packed = (read.Cube(job.folder / f"{name}.cubex") for name in (launch, "job"))
    assert loose.values == packed.values


@pytest.mark.parametrize("name", ["cube", "tau", "callgrind", "pprof"])
def test_events_are_counted(job, name):
    own, _ = {
        "cube": lambda: read.by_function(read.Cube(job.folder / "job.cubex").stacks("page_faults")),
        "tau": lambda: read.tau_functions(job.folder / "tau/MULTI__page-faults"),
        "callgrind": lambda: read.callgrind_functions(job, name, "pagefaults"),
        "pprof": lambda: read.pprof_functions(job, name, "-sample_index=page-faults", unit="count"),
    }[name]()
    touched = row(job.functions, function="touch")["events"]["page-faults"]
    assert own["touch"] == pytest.approx(touched, abs=5)
    assert own["touch"] == pytest.approx(RANKS * PAGES, rel=0.3)
    counts = [r["events"]["page-faults"] for r in job.report("--ranks", "job.pack")["rows"]]
    assert sum(own.values()) == pytest.approx(sum(counts), rel=0.01)


def test_pprof_has_labels_lines_and_inlined_calls(job):
    threads = job.report("--threads", "job.pack")
    for rank, thread in ((0, 0), (1, 0)):
        entry = row(threads, rank=rank, thread=thread)
        own, _ = read.pprof_functions(job, "pprof", f"-tagfocus=rank={rank}",
                                      "-tagignore=thread=1:")
        assert sum(own.values()) / 1e9 == pytest.approx(entry["thread_s"], abs=1e-5)
    assert re.search(rf"host: .*\n.*100%\): {re.escape(entry['host'])}\n",
                     read.pprof(job, "pprof", "-tags"))
    line = line_of(SOURCE, "the inlined line")
    assert re.search(rf"inlined \S*{SOURCE}:{line} \(inline\)",
                     read.pprof(job, "pprof", "-top", "-lines"))


def test_callgrind_has_lines_and_counted_calls(job):
    text = read.callgrind(job, "callgrind", "--auto=yes", "--show=Microseconds", "--tree=calling")
    [cost] = re.findall(r"(?m)^ *([\d,]+) +BURN.*the inlined line", text)
    assert int(cost.replace(",", "")) / 1e6 == pytest.approx(
        row(job.functions, function="inlined")["self_s"], abs=1e-5)
    assert f":MPI_Sendrecv ({RANKS * EXCHANGES}x)" in text
    assert f":team [OpenMP region] ({RANKS * 2 * REGIONS}x)" in text
    assert "Calls: 1 means not counted" in text


def test_speedscope_fits_its_schema_and_is_in_order_of_time(job):
    threads = read.speedscope(job.folder / "speedscope")
    assert [name.split(", on ")[0] for name in threads] == [
        f"rank {rank}, thread {thread}" for rank in range(RANKS) for thread in range(2)]
    phases = ["early", "ping", "again", "team", "late"]
    for name, beats in threads.items():
        if "thread 0" in name:
            # A look at a sleeping thread has no exact time, and it sleeps only in those libraries.
            running = [stack for stack, _ in beats
                       if not any(function.startswith(("[OpenMP", "MPI_")) for function in stack)]
            seen = [phases.index(function) for stack in running for function in stack
                    if function in phases]
            assert seen == sorted(seen) and len(set(seen)) == len(phases)
    read.check_speedscope_schema(job, "speedscope")


def test_tau_has_counted_calls_and_message_sizes(job):
    profiles = read.tau(job.folder / "tau/MULTI__TIME")
    assert sorted(profiles) == [(0, 0), (0, 1), (1, 0), (1, 1)]
    for (_, thread), profile in profiles.items():
        rows = profile.rows
        assert rows["team [OpenMP region]"][0] == REGIONS
        assert sum(numbers[1] for name, numbers in rows.items() if " => " in name) == pytest.approx(
            rows[".TAU application"][2], abs=1)
        if thread == 0:
            assert rows["MPI_Sendrecv"][0] == rows["exchange => MPI_Sendrecv"][0] == EXCHANGES
            assert "COUNTED" in rows["MPI_Sendrecv"][3] and rows["ping"][::3] == (1, ["SAMPLED"])
            assert profile.events["Message size sent, 512 to 1023 bytes"][:4] == [
                EXCHANGES, 1023, 512, BYTES]


def test_cube_has_calls_and_bytes_at_no_path_that_is_a_guess(job):
    cube = read.Cube(job.folder / "job.cubex")
    for rank in range(RANKS):
        visits, sent = cube.stacks("visits", rank, 0), cube.stacks("bytes_sent", rank, 0)
        unknown = "[any caller]", "exchange", "MPI_Sendrecv"
        assert (visits[unknown], sent[unknown]) == (EXCHANGES, EXCHANGES * BYTES)
        [barrier] = (path for path in visits if path[-1] == "MPI_Barrier")
        assert barrier[-3:-1] == ("main", "late") and visits[barrier] == 1
    for metric, key in (("visits", "calls"), ("bytes_received", "bytes_received"),
                        ("mpi_time", "time_s")):
        own, _ = read.by_function(cube.stacks(metric))
        for entry in job.report("--mpi", "job.pack")["rows"]:
            assert own[entry["function"]] == pytest.approx(entry[key]), (metric, entry)


@pytest.mark.parametrize("options", [[], ["--no-trace"]])
def test_cube_has_each_threads_waits(job, options):
    job.text("--export", "cube", "-o", "waits.cubex", "job.pack", *options)
    cube = read.Cube(job.folder / "waits.cubex")
    waits = job.report("--waits", "job.pack", *options)["rows"]
    assert waits[0]["from_trace"] == (not options)
    barrier = cube.stacks("mpi_barrier_wait", 0, 0)
    assert {path[-2:] for path in barrier} == {("late", "MPI_Barrier")}
    assert sum(barrier.values()) > 0.05
    assert sum(cube.stacks("mpi_wait").values()) == pytest.approx(
        sum(wait["wait_s"] for wait in waits if wait["call"].startswith("MPI_")), abs=1e-7)
    for entry in job.report("--threads", "job.pack")["rows"]:
        if entry["role"] in ("main", "worker"):
            idle, barrier = (sum(cube.stacks(metric, entry["rank"], entry["thread"]).values())
                             for metric in ("omp_idle_threads", "omp_barrier_wait"))
            assert idle == pytest.approx(entry["openmp_idle_serial_s"] + entry["openmp_idle_mpi_s"])
            assert barrier == pytest.approx(entry["openmp_barrier_s"])
    # Cube takes a metric's children away from it, and must be left with nothing negative.
    for metric, children in cube.children.items():
        for key in {key for child in children for key in cube.values[child]}:
            parts = sum(cube.values[child][key] for child in children)
            assert cube.values[metric][key] > parts - 1e-6


def test_odd_names_stay_text(bench):
    folder = bench.folder / os.fsdecode(ODD)
    folder.mkdir()
    source = shutil.copy(PROGRAMS / "report_odd.c", folder)
    program = bench.build(source, "-I", PROGRAMS, "-g0", output=folder / "odd")
    bench.run("objcopy", "--redefine-sym", "plain=" + os.fsdecode(ODD), program)
    bench.profile(program, os.fsdecode(ODD))
    for name in FORMATS:
        bench.text("--export", name, "-o", FILES[name])
        own, _ = seconds_by_function(bench, name, FILES[name])
        # TAU has no way to write a quote, or an arrow that is no call.
        odd = SHOWN.replace('"', "'").replace("=>", "->") if name == "tau" else SHOWN
        assert own["計算"] > own[odd] > 0, (name, own)


def names_in(bench):
    return sorted(path.name for path in bench.folder.iterdir())


def contents(bench):
    return {path: path.is_file() and path.read_bytes() for path in bench.folder.rglob("*")}


@pytest.mark.parametrize("name", FORMATS)
def test_only_an_export_of_its_kind_is_replaced(job, bench, name):
    packed, own = job.folder / "job.pack", FILES[name]
    suffix = os.path.splitext(own)[1]
    sources = [own, FILES[FORMATS[FORMATS.index(name) - 1]], "prof.out", "job.pack", "export_job"]
    others = [f"other{i}{suffix}" for i in range(1, len(sources))]
    for source, copy in zip(sources, [own, *others]):
        bench.run("cp", "-r", job.folder / source, copy)
    before = contents(bench)
    for path in (*others, "no/such" + suffix, *([] if suffix else [".", "rank-00007.prof"])):
        assert path in bench.text("--export", name, "-o", path, packed, status=1).stderr
    assert contents(bench) == before

    bench.text("--export", name, "-o", own, "--rank", 0, packed)
    assert contents(bench) != before
    assert names_in(bench) == sorted([own, *others])


def test_a_folder_with_anything_else_in_it_stays(job, bench):
    shutil.copytree(job.folder / "tau", bench.folder / "tau")
    theirs = bench.folder / "tau/MULTI__TIME/profile.9.0.0"
    theirs.write_text("1 templated_functions_MULTI_TIME\n")
    arguments = "--export", "tau", "-o", "tau/", "--rank", 1, job.folder / "job.pack"
    assert "not just an earlier tau export" in bench.text(*arguments, status=1).stderr
    theirs.unlink()
    assert "no gaps" in bench.text(*arguments).stderr
    assert sorted(read.tau(theirs.parent)) == [(0, 0), (0, 1)]


@pytest.mark.parametrize("name", FORMATS)
def test_without_room_the_old_export_stays(job, bench, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))

    bench.run("cp", "-r", job.folder / FILES[name], ".")
    before = contents(bench)
    done = bench.text("--export", name, "-o", FILES[name], job.folder / "job.pack",
                      preexec_fn=limit, status=1)
    assert f"cannot write {FILES[name]}: File too large; make room" in done.stderr
    assert contents(bench) == before


@pytest.mark.parametrize("name, number", [("pprof", signal.SIGINT), ("tau", signal.SIGTERM)])
def test_an_interrupted_export_leaves_nothing(job, bench, name, number):
    # strace sends the signal just as the export first writes.
    read.need("strace")
    done = bench.run("strace", "-f", "-o", "/dev/null", "-e", "trace=write", "-e",
                     f"inject=write:signal={number.name}", PROF_REPORT, "--export", name,
                     "-o", "out", job.folder / "job.pack", status=None,
                     preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    assert done.returncode == -number, done.stderr
    assert names_in(bench) == []


@pytest.mark.parametrize("arguments, status, message", [
    ("--export", 2, "needs a format: cube, tau"),
    ("--export kcachegrind", 2, "did you mean --export callgrind?"),
    ("--export cube --export tau", 2, "one format at a time"),
    ("--export cube --functions", 2, "two views"),
    ("--export cube --top 3", 2, "leave out --top"),
    ("--export cube -o run.cube", 2, "ends in .cubex"),
    ("--export pprof -o -", 2, "give -o its name"),
    ("--export cube --rank 7", 1, "--rank selects nothing"),
    ("--export tau --thread 99", 1, "--thread selects nothing"),
    ("--export speedscope --time 999:", 1, "the run lasted"),
])
def test_refusals(job, bench, arguments, status, message):
    assert message in bench.text(job.folder / "job.pack", *arguments.split(), status=status).stderr
    assert names_in(bench) == []
