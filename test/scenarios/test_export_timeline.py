"""--export otf2 and perfetto, against the program's known behaviour and our own report."""
import os
import re
import shutil
import signal
import time
from collections import Counter

import pytest

from harness import (PROF_REPORT, PROF_RUN, PROGRAMS, Bench, await_value, in_private_mounts,
                     line_of, mpirun, row)
from timelines import READERS

SOURCE = "timeline_known.c"
ROUNDS = 10
MANY = 100_000
LAUNCHER = [*mpirun("openmpi", 3), "--mca", "mpi_yield_when_idle", "1",
            "-x", "OMP_WAIT_POLICY=passive"]
# Sender, receiver, tag and bytes.
ROUND_OF_MESSAGES = [(0, 1, 7, 1000), (1, 2, 7, 2000), (2, 0, 7, 3000), (2, 0, 9, 64)]
CALLS = {"MPI_Init_thread": 3, "MPI_Comm_split": 3, "MPI_Iprobe": 1500, "MPI_Finalize": 3,
         "MPI_Send": ROUNDS, "MPI_Recv": ROUNDS,
         **{f"MPI_{name}": 3 * ROUNDS
            for name in ("Irecv", "Issend", "Waitall", "Bcast", "Iallreduce", "Wait")}}
FIGURES = ("calls", "bytes_sent", "bytes_received")
REGION = f"!$omp parallel @{SOURCE}:{line_of(SOURCE, 'the region')}"


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("known"))
    bench.build(SOURCE, "-fopenmp", compiler="mpicc.openmpi", output="known")
    bench.profile("--trace", "./known", launcher=LAUNCHER)
    return bench


@pytest.fixture(scope="module")
def killed(known):
    """Every rank waits for a message when the job is killed."""
    job = known.start(*LAUNCHER, PROF_RUN, "--trace", "-o", "killed", "./known", "hang")
    try:
        programs = [int(await_value(job, "waiting")) for _ in range(3)]
        time.sleep(0.2)
        for program in programs:
            os.kill(program, signal.SIGKILL)
        job.communicate(timeout=60)
    finally:
        job.kill()
    return "killed"


@pytest.fixture(scope="module")
def filtered(known):
    known.profile("--trace", "--trace-filter", "0-1", "-o", "filtered", "./known",
                  launcher=LAUNCHER)
    return "filtered"


@pytest.fixture(scope="module")
def many(known):
    known.profile("--trace", "-o", "many", "./known", "many", launcher=mpirun("openmpi", 1))


@pytest.fixture(scope="module")
def limited(known):
    known.profile("--trace-limit", "32K", "-o", "limited", "./known", "many",
                  launcher=mpirun("openmpi", 1))
    return "limited"


@pytest.fixture(scope="module")
def untraced(known):
    known.text("--pack", "untraced.pack", "--no-trace", "--no-code")
    return "untraced.pack"


def export(bench, kind, *options):
    done = bench.text("--export", kind, "-o", f"out.{kind}", *options)
    timeline = READERS[kind](bench, f"out.{kind}")
    timeline.stderr = done.stderr
    return timeline


@pytest.fixture(scope="module")
def wholes(known):
    return {kind: export(known, kind) for kind in READERS}


@pytest.fixture(params=READERS)
def kind(request):
    return request.param


def mpi_calls(timeline):
    return {name: count for name, count in timeline.calls().items() if name.startswith("MPI_")}


def test_calls_and_their_time_equal_the_report(known, wholes, kind):
    report = known.report("--mpi", "--top", 0)
    assert mpi_calls(wholes[kind]) == CALLS == {r["function"]: r["calls"] for r in report["rows"]}
    # A loop of tests is one call here, with the time between them.
    for name in CALLS.keys() - {"MPI_Iprobe"}:
        assert wholes[kind].seconds(name) == pytest.approx(
            row(report, function=name)["time_s"], rel=0.005, abs=1e-5)


def test_every_message_has_both_ends(wholes, kind):
    assert Counter(wholes[kind].messages) == Counter(ROUND_OF_MESSAGES * ROUNDS)


def test_a_call_has_its_line(wholes, kind):
    sites = {span.site for span in wholes[kind].spans if span.name == "MPI_Waitall"}
    assert {site.rsplit("/")[-1] for site in sites} == {f"{SOURCE}:{line_of(SOURCE, 'the wait')}"}


def test_each_thread_has_its_regions_and_waits(wholes, kind):
    spans = wholes[kind].spans
    regions = Counter((span.rank, span.thread) for span in spans if span.name == REGION)
    assert len(regions) == 6 and set(regions.values()) == {ROUNDS}
    assert {span.name.split(" @")[0] for span in spans} >= {"!$omp implicit barrier"}
    # The main thread has a sixth of the other's work before the barrier.
    assert {(span.rank, span.thread) for span in spans if span.name.startswith("!$omp barrier @")
            } >= {(rank, 0) for rank in range(3)}


def test_samples_and_memory_equal_the_report(known, wholes, kind):
    timeline, report = wholes[kind], known.report("--ranks")
    quality = report["quality"]
    assert quality["samples"] > 30
    if kind == "otf2":
        assert timeline.samples == quality["samples"]
        [(place, _)] = Counter({place: count for place, count in timeline.sampled_lines.items()
                                if place and SOURCE in place}).most_common(1)
        assert place.endswith(f":{line_of(SOURCE, 'the work')}")
    else:  # looks at blocked threads count too
        assert timeline.sampled.total() == wholes["otf2"].sampled.total()
        assert timeline.samples == wholes["otf2"].events["CALLING_CONTEXT_SAMPLE"]
    assert timeline.sampled["compute"] / 1e6 == pytest.approx(3 * ROUNDS * 0.011, rel=0.4)
    for rank in report["rows"]:
        assert 0.5 < max(timeline.memory[rank["rank"]]) / rank["max_rss_bytes"] < 1.2


def test_otf2_has_requests_collectives_and_teams(known, wholes):
    timeline, report = wholes["otf2"], known.report("--mpi", "--top", 0)
    for event in ("MPI_IRECV_REQUEST", "MPI_IRECV", "NON_BLOCKING_COLLECTIVE_COMPLETE",
                  "THREAD_FORK", "THREAD_JOIN"):
        assert timeline.events[event] == 3 * ROUNDS, event
    assert Counter((part.name, part.root) for part in timeline.collectives) == {
        ("BCAST", 2): 3 * ROUNDS, ("ALLREDUCE", None): 3 * ROUNDS,
        ("CREATE_HANDLE", None): 3, ("DESTROY_HANDLE", None): 3}
    for name, function, sent, received in (("BCAST", "MPI_Bcast", 256, 512),
                                           ("ALLREDUCE", "MPI_Iallreduce", 24, 24)):
        parts = [part for part in timeline.collectives if part.name == name]
        ours = row(report, function=function)
        assert sum(part.sent for part in parts) == ours["bytes_sent"] == sent * ROUNDS
        assert sum(part.received for part in parts) == ours["bytes_received"] == received * ROUNDS
    assert sorted(timeline.teams.values()) == [2 * ROUNDS] * 3
    assert [(team[0], len(team)) for team in sorted(timeline.teams)] == [
        ((rank, 0), 2) for rank in range(3)]


def test_otf2_has_every_kind_of_collective(bench):
    """Also on an intercommunicator, and on others that renumber the ranks."""
    program = bench.build("mpi_collectives.c", compiler="mpicc.openmpi")
    bench.profile("--trace", program, launcher=LAUNCHER)
    timeline, ours, theirs = export(bench, "otf2"), Counter(), Counter()
    for call in bench.report("--mpi", "--top", 0)["rows"]:
        name = re.sub("^MPI_I?(NEIGHBOR_)?", "", call["function"].upper())
        if re.match("BARRIER|BCAST|ALL|REDUCE|GATHER|SCATTER|SCAN|EXSCAN", name):
            ours.update({(name, key): call[key] for key in FIGURES})
    for part in timeline.collectives:
        if not part.name.endswith("_HANDLE"):
            theirs.update({(part.name, key): value
                           for key, value in zip(FIGURES, (1, part.sent, part.received))})
    assert len(ours) == 17 * len(FIGURES) and theirs == ours
    matrix = bench.report("--mpi-matrix", "--top", 0)["rows"]
    assert Counter(message[:2] for message in timeline.messages) == {
        (cell["from"], cell["to"]): cell["messages"] for cell in matrix}


def test_otf2_names_roles_and_paradigms(wholes):
    roles = {name: (role, paradigm) for name, role, paradigm in re.findall(
        r'^REGION .*? Name: "(.*?)" .* Role: (\w+), Paradigm: "?(\w+)',
        wholes["otf2"].definitions, re.M)}
    assert roles.items() >= {
        "MPI_Issend": ("POINT2POINT", "MPI"), "MPI_Bcast": ("COLL_ONE2ALL", "MPI"),
        "MPI_Iallreduce": ("COLL_ALL2ALL", "MPI"), "MPI_Init_thread": ("FUNCTION", "MPI"),
        REGION: ("PARALLEL", "OpenMP"), "compute": ("FUNCTION", "SAMPLING")}.items()
    assert f'Name: "{os.uname().nodename}"' in wholes["otf2"].definitions


def test_a_window_cuts_calls_and_keeps_messages_whole(known, wholes, kind):
    """Two windows meet in the middle of a receive."""
    whole = wholes[kind]
    waits = sorted((span for span in whole.spans if span.name == "MPI_Waitall"),
                   key=lambda span: span.entered)
    longest = max(waits[9:21], key=lambda span: span.left - span.entered)
    edge = (longest.entered + longest.left) // 2
    before = export(known, kind, "--time", f":{edge / 1e9:.9f}")
    after = export(known, kind, "--time", f"{edge / 1e9:.9f}:")

    assert max(before.times) == edge == min(after.times)
    cut = [span.name for span in whole.spans if span.entered < edge < span.left]
    for part in (before, after):
        assert sorted(span.name for span in part.spans if span.clipped) == sorted(cut)
    for name in whole.calls():
        assert before.seconds(name) + after.seconds(name) == pytest.approx(whole.seconds(name))
    assert before.samples + after.samples == whole.samples
    assert before.messages and after.messages
    assert 0 <= len(whole.messages) - len(before.messages) - len(after.messages) <= 6


def test_selected_ranks_keep_the_messages_between_them(known, kind):
    timeline = export(known, kind, "--rank", "0,2", "--thread", "0")
    assert timeline.threads == {(0, 0), (2, 0)}
    assert Counter(timeline.messages) == Counter(ROUND_OF_MESSAGES[2:] * ROUNDS)
    assert timeline.calls()["MPI_Bcast"] == timeline.calls()[REGION] == 2 * ROUNDS
    if kind == "otf2":
        assert [part.root for part in timeline.collectives
                if part.name == "BCAST"] == [2] * 2 * ROUNDS


def test_a_worker_alone(known, wholes, kind):
    [worker] = {span.thread for span in wholes[kind].spans if span.rank == 1} - {0}
    timeline = export(known, kind, "--rank", "1", "--thread", worker)
    assert timeline.threads == {(1, worker)}
    assert timeline.calls()[REGION] == ROUNDS and not mpi_calls(timeline)


def test_a_killed_job_ends_in_its_last_call(known, killed, kind):
    timeline = export(known, kind, killed)
    assert Counter(timeline.messages) == Counter(ROUND_OF_MESSAGES * ROUNDS)
    for rank in range(3):
        last = [span for span in timeline.spans if (span.rank, span.thread) == (rank, 0)][-1]
        assert last.name == "MPI_Recv" and last.left - last.entered > 0.1e9


def test_a_rank_that_was_not_traced_has_samples_only(known, filtered, kind):
    timeline = export(known, kind, filtered)
    assert {rank for rank, _ in timeline.threads} == {0, 1, 2}
    assert {span.rank for span in timeline.spans} == {0, 1}
    assert Counter(timeline.messages) == Counter(ROUND_OF_MESSAGES[:1] * ROUNDS)
    assert f"{ROUNDS} of the messages sent cannot be paired" in timeline.stderr


def test_messages_whose_receipt_is_filtered_out_are_counted(known):
    known.profile("--trace-filter=-MPI_Waitall", "-o", "unwaited", "./known", launcher=LAUNCHER)
    for kind in READERS:
        timeline = export(known, kind, "unwaited")
        assert Counter(timeline.messages) == Counter(ROUND_OF_MESSAGES[3:] * ROUNDS)
        assert f"{3 * ROUNDS} of the messages sent cannot be paired" in timeline.stderr


def test_without_a_trace_it_is_made_of_samples(known, untraced, kind):
    timeline = export(known, kind, untraced)
    assert not timeline.spans and not timeline.messages and len(timeline.threads) == 6
    ours = row(known.report("--functions", "--top", 0), function="compute")
    assert timeline.sampled["compute"] / 1e6 == pytest.approx(ours["self_s"], rel=0.25)


def test_a_packed_trace_gives_the_same(known, wholes, kind):
    if not (known.folder / "traced.pack").exists():
        known.text("--pack", "traced.pack", "--no-code")
    timeline = export(known, kind, "traced.pack")
    assert (timeline.spans, timeline.messages) == (wholes[kind].spans, wholes[kind].messages)


def test_a_deep_stack_in_a_file_with_an_odd_name(bench):
    name = b'a "b" <&\n\xff.c'
    source = bench.folder / os.fsdecode(name)
    source.write_text((PROGRAMS / "recursion.c").read_text().replace("0.5", "0.1"))
    bench.profile(bench.build(source, f"-I{PROGRAMS}", output="deep"), 300)
    timelines = {kind: export(bench, kind) for kind in READERS}
    for timeline in timelines.values():
        assert timeline.sampled["bottom"] > 0.5 * timeline.sampled.total()
    assert 'a "b" <& \ufffd.c' in timelines["otf2"].definitions


def test_a_limited_trace_says_where_it_ends(known, limited, kind):
    timeline = export(known, kind, limited)
    assert timeline.early_ends == {0}
    assert 100 < timeline.calls()["MPI_Sendrecv"] < MANY and "MPI_Finalize" not in timeline.calls()
    assert timeline.calls()["MPI_Sendrecv"] - len(timeline.messages) in (0, 1)


@pytest.mark.parametrize("profile", ["prof.out", "many"])
def test_a_full_disk_is_an_error_and_leaves_nothing(known, many, kind, profile):
    """libotf2 fails in another way once a file has 4 MiB."""
    (known.folder / "small").mkdir(exist_ok=True)
    done = known.run(
        *in_private_mounts("mount -t tmpfs -o size=4k none small"), "sh", "-c",
        f'"$0" --export {kind} -o small/out {profile}; echo $?; ls -A small', PROF_REPORT)
    assert done.stdout == "1\n"
    assert "cannot write small/out" in done.stderr and "No space left" in done.stderr
    assert "[OTF2]" not in done.stderr


def test_an_archive_that_is_not_ours_alone_is_kept(known, wholes):
    theirs = shutil.copytree(known.folder / "out.otf2", known.folder / "theirs")
    (theirs / "traces.marker").write_text("notes from a viewer")
    assert "theirs" in known.text("--export", "otf2", "-o", theirs, status=1).stderr
    assert (theirs / "traces.marker").exists()
