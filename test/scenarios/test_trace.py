"""A trace holds what the program did, and trouble with it harms neither job nor profile."""
import os
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import MPIS, PROF_RUN, Bench, await_value, in_private_mounts, mpirun, warnings
from trace_file import (BARRIER, COMPLETE, CUT, LIMITED, LOOSE, N_BY_N, RECEIVE, SEND, SPREAD_LEAF,
                        SPREAD_ROOT, STOPPED, read_traces)

CROWD = 3000
FLOOD = 100_000  # its events fill a ring more than twice


def traces_in(bench):
    return read_traces(bench.folder / "prof.out")


def calls_of(trace):
    counts = Counter()
    for call in trace.calls:
        counts[call.function] += call.repeats
    return counts


def counted_calls(bench, *options):
    return {r["function"]: r["calls"] for r in bench.report("--mpi", *options)["rows"]
            if r["calls"]}


def messages(trace, part):
    return [op for op in trace.operations if op.part == part and not op.is_cancelled]


def assert_paired(traces):
    """Each channel has the same sizes in the same order at both its ends."""
    ends = {SEND: {}, RECEIVE: {}}
    for rank, trace in traces.items():
        assert trace.ending == COMPLETE and not trace.is_unmatched
        for op in messages(trace, SEND) + messages(trace, RECEIVE):
            pair = (rank, op.peer) if op.part == SEND else (op.peer, rank)
            ends[op.part].setdefault((*pair, op.communicator.id, op.tag), []).append(op)
    assert ends[SEND] and ends[SEND].keys() == ends[RECEIVE].keys()
    for channel, sends in ends[SEND].items():
        receives = ends[RECEIVE][channel]
        assert [op.sent for op in sends] == [op.received for op in receives], channel
        assert all(a.started.entered < b.ended.left for a, b in zip(sends, receives)), channel


@pytest.fixture(scope="module", params=MPIS)
def ways(request, tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("ways"))
    program = bench.build("trace_known.c", compiler=f"mpicc.{request.param}")
    done = bench.profile("--trace", program, "ways", launcher=mpirun(request.param, 2))
    assert not warnings(done.stderr)
    bench.traces = traces_in(bench)
    return bench


@pytest.fixture
def alone(bench):
    """A program whose one rank needs no launcher."""
    return bench.build("trace_known.c", compiler="mpicc.mpich")


def test_each_way_to_receive(ways):
    found = Counter((op.tag, op.peer, op.received, op.started.function, op.ended.function)
                    for op in messages(ways.traces[1], RECEIVE))
    assert found == {
        (1, 0, 8, "MPI_Recv", "MPI_Recv"): 1, (2, 0, 16, "MPI_Irecv", "MPI_Waitall"): 1,
        (3, 0, 24, "MPI_Recv", "MPI_Recv"): 1, (4, 0, 32, "MPI_Mprobe", "MPI_Mprobe"): 1,
        (5, 0, 40, "MPI_Start", "MPI_Wait"): 2, (6, 0, 48, "MPI_Irecv", "MPI_Test"): 1,
        (8, 0, 64, "MPI_Sendrecv", "MPI_Sendrecv"): 1,
        (9, 0, 72, "MPI_Irecv", "MPI_Waitall"): CROWD}
    [cancelled] = [op for op in ways.traces[1].operations if op.is_cancelled]
    assert (cancelled.tag, cancelled.ended.function) == (7, "MPI_Wait")


def test_each_way_to_send(ways):
    sends = messages(ways.traces[0], SEND)
    assert [op.tag for op in sends] == [1, 2, 3, 4, 5, 5, 6] + [9] * CROWD + [8]
    assert all((op.peer, op.sent) == (1, 8 * op.tag) for op in sends)
    assert [(op.started.function, op.ended.function) for op in sends if op.tag in (3, 5)] == [
        ("MPI_Issend", "MPI_Wait"), ("MPI_Start", "MPI_Wait"), ("MPI_Start", "MPI_Wait")]
    assert_paired(ways.traces)


@pytest.mark.parametrize("rank", [0, 1])
def test_collectives(ways, rank):
    split, cast, reduce, final = [op for op in ways.traces[rank].operations if op.part > RECEIVE]
    assert [(op.started.function, op.part, op.sequence) for op in (split, reduce, final)] == [
        ("MPI_Comm_split", LOOSE, 1), ("MPI_Iallreduce", N_BY_N, 2), ("MPI_Finalize", BARRIER, 3)]
    assert (reduce.sent, reduce.received, reduce.ended.function) == (88, 88, "MPI_Wait")
    assert (cast.part, cast.sent, cast.received) == (
        (SPREAD_ROOT, 80, 0) if rank else (SPREAD_LEAF, 0, 80))
    assert (cast.peer, cast.sequence, cast.communicator.rank) == (1, 1, 1 - rank)
    assert cast.communicator.id != split.communicator.id


@pytest.mark.parametrize("rank", [0, 1])
def test_calls_and_times_are_the_profiles(ways, rank):
    trace = ways.traces[rank]
    rows = [r for r in ways.report("--mpi", "--rank", rank)["rows"] if r["calls"]]
    assert calls_of(trace) == {r["function"]: r["calls"] for r in rows}
    assert "MPI_Iprobe" not in calls_of(trace), "that was a forked child's"
    for r in rows:
        ticks = sum(c.left - c.entered for c in trace.calls if c.function == r["function"])
        assert trace.seconds(ticks) == pytest.approx(r["time_per_call_s"] * r["calls"], rel=0.01,
                                                     abs=2e-9 * r["calls"])


def test_a_loop_of_tests_is_kept_short(ways):
    for function in "MPI_Test", "MPI_Improbe":
        tests = [call for call in ways.traces[1].calls if call.function == function]
        assert len(tests) < calls_of(ways.traces[1])[function] / 10


def test_samples_are_on_the_calls_clock(ways):
    """Rank 0 sleeps for 0.2 s before its first send, and so is in no call."""
    trace = ways.traces[0]
    split, send = trace.calls[1:3]
    asleep = [s for s in trace.samples if s.tid == send.tid and split.left < s.time < send.entered]
    assert trace.seconds(send.entered - split.left) >= 0.2
    assert sum(s.seconds for s in asleep if s.metric != 2) < 0.02
    timed = sum(s.metric != 2 for each in ways.traces.values() for s in each.samples)
    assert timed == ways.report("--ranks")["quality"]["overhead"]["samples"]  # helpers' too
    receive = ways.traces[1].calls[2]
    assert any(receive.entered < s.time < receive.left for s in ways.traces[1].samples)


def test_every_collective_has_all_its_members_and_its_bytes(bench):
    program = bench.build("mpi_collectives.c", "-O0", compiler="mpicc.openmpi")
    bench.profile("--trace", program, launcher=mpirun("openmpi", 3))
    traces = traces_in(bench)
    assert_paired(traces)
    parties, sizes = Counter(), {}
    for rank, trace in traces.items():
        lines = map(str.split, (bench.folder / f"ledger.{rank}").read_text().splitlines())
        moved = [list(map(int, words[5:])) for words in lines if words[0] == "call"]
        assert sum(op.sent for op in trace.operations) == sum(sent for sent, _ in moved)
        assert sum(op.received for op in trace.operations) == sum(got for _, got in moved)
        for op in trace.operations:
            assert op.ended
            if op.part > RECEIVE:
                key = op.communicator.id, op.sequence, op.started.function
                parties[key] += 1
                sizes[key] = op.communicator.size
    assert len(parties) > 50 and parties == sizes


@pytest.mark.parametrize("mpi, binding", [("openmpi", "-DUSE_MPI"), ("mpich", "-DUSE_F08")])
def test_fortran(bench, mpi, binding):
    program = bench.build("mpi_exchange.F90", binding, compiler=f"mpif90.{mpi}")
    bench.profile("--trace", program, launcher=mpirun(mpi, 2))
    traces = traces_in(bench)
    assert_paired(traces)
    assert [(op.tag, op.peer, op.received, op.ended.function)
            for op in messages(traces[0], RECEIVE)] == [(1, 1, 40, "MPI_Waitall")] * 3 + [
        (2, 1, 40, "MPI_Recv"), (3, 1, 8, "MPI_Waitany"), (3, 1, 12, "MPI_Waitsome")]
    assert calls_of(traces[0]) == counted_calls(bench, "--rank", 0)


def test_threads_end_each_others_requests(bench):
    program = bench.build("mpi_threads.c", "-pthread", compiler="mpicc.mpich")
    said = bench.profile("--trace", program, 20).stdout
    [trace] = traces_in(bench).values()
    assert_paired({0: trace})
    for number, tid in (map(int, line.split()) for line in said.splitlines()):
        own = [op for op in messages(trace, RECEIVE) if op.started.tid == tid]
        assert [(op.tag, op.received) for op in own] == [(number, 4 * number)] * 1000 * number
    handed = [op for op in trace.operations if op.started.function == "MPI_Start"]
    assert len({op.ended.tid for op in handed} - {handed[0].started.tid}) == 20


@pytest.mark.parametrize("with_message", [0, 1])
def test_a_pause_is_left_out_and_noted(bench, alone, with_message):
    bench.profile("--trace", alone, "pause", with_message)
    [trace] = traces_in(bench).values()
    assert [op.sequence for op in trace.operations if op.part == BARRIER] == [1, 3, 4]
    assert calls_of(trace) == counted_calls(bench)
    assert trace.is_paused and trace.is_unmatched == bool(with_message)


def test_a_filter_picks_calls_and_ranks(bench, alone):
    bench.profile("--trace-filter", "1,collective,wait*,irecv,-MPI_Waitall", alone, "ways",
                  launcher=mpirun("mpich", 2))
    traces = traces_in(bench)
    assert list(traces) == [1] and traces[1].is_unmatched and "collective" in traces[1].filter
    assert calls_of(traces[1]) == {"MPI_Irecv": 3 + CROWD, "MPI_Wait": 4, "MPI_Bcast": 1,
                                   "MPI_Iallreduce": 1}
    assert [(op.peer, op.received, op.ended) for op in messages(traces[1], RECEIVE)][:2] == [
        (0, 16, None), (0, 48, None)]
    assert counted_calls(bench)["MPI_Send"] == 5 + CROWD


@pytest.mark.parametrize("flags, terms, is_whole", [
    ([], "-openmp,-file", True), ([], "-MPI_Barrier", False), (["-fopenmp"], "-openmp", False)])
def test_a_filter_that_left_nothing_out_costs_nothing(bench, flags, terms, is_whole):
    program = bench.build("counted_calls.c", *flags, compiler="mpicc.mpich")
    bench.profile(f"--trace-filter={terms}", program, 5, env={"OMP_WAIT_POLICY": "passive"})
    done = bench.text("--critical-path", status=0 if is_whole else 1)
    assert ("--trace-filter" not in done.stdout + done.stderr) == is_whole


def test_threads_that_come_and_go_give_their_rings_back(bench):
    program = bench.build("trace_passing_threads.c", "-pthread", compiler="mpicc.mpich")
    threads, calls = 8, 100_000  # each fills over half of its ring
    grown_kib = int(bench.profile("--trace", program, threads, calls).stdout)
    assert grown_kib < threads * 512 / 2
    assert bench.report("--ranks")["quality"]["trace"]["ending"] == "complete"


@pytest.mark.parametrize("option, value, words", [
    ("--trace-filter", "MPI_Sned", "'MPI_Sned' is no MPI function"),
    ("--trace-filter", "p2p,,0", "an empty term"),
    ("--trace-filter", "7-3", "no rank or range"),
    ("--trace-filter", "4", "no rank of this launch, whose last is 0"),
    ("--trace-limit", "1e9", "such as 500M"),
    ("--trace-limit", "500", "16K or more"),
])
def test_bad_options_are_refused_before_the_run(bench, option, value, words):
    assert words in bench.profile(option, value, "touch", "ran", status=125).stderr
    assert not list(bench.folder.iterdir())


def test_without_the_probe_it_has_samples(bench, alone):
    done = bench.profile("--trace", "--no-mpi", "--no-openmp", alone, "flood", 5 * FLOOD)
    [trace] = traces_in(bench).values()
    assert not warnings(done.stderr)
    assert trace.ending == COMPLETE and trace.samples and not trace.calls


def assert_prefix(trace, least, most):
    tags = [op.tag for op in messages(trace, SEND)]
    assert least <= len(tags) <= most and tags == [i % 30000 for i in range(len(tags))]


def test_a_flood_loses_nothing(bench, alone):
    assert not warnings(bench.profile("--trace", alone, "flood", FLOOD).stderr)
    [trace] = traces_in(bench).values()
    assert trace.size > 2 << 20 and trace.ending == COMPLETE
    assert_prefix(trace, FLOOD, FLOOD)


def test_a_limit_stops_the_trace_and_not_the_profile(bench, alone):
    done = bench.profile("--trace-limit", "100K", "sh", "-c", f"exec {alone} flood {FLOOD}")
    [trace], [warning] = traces_in(bench).values(), warnings(done.stderr)
    assert "--trace-limit 100K" in warning and trace.ending == LIMITED
    assert 98 << 10 < trace.size <= 100 << 10
    assert_prefix(trace, 1000, FLOOD - 1)
    assert counted_calls(bench)["MPI_Sendrecv"] == FLOOD


def test_a_limit_is_said_once_for_the_job(bench, alone):
    done = bench.profile("--trace-limit=16k", alone, "ways", launcher=mpirun("mpich", 2))
    assert len(warnings(done.stderr)) == 1
    assert [trace.ending for trace in traces_in(bench).values()] == [LIMITED] * 2


def test_a_trace_leaves_room_on_a_small_disk(bench, alone):
    small = in_private_mounts("mkdir small", "mount -t tmpfs -o size=1500k none small")
    done = bench.run(*small, "sh", "-c", '"$@" && cp -a small prof.out', "sh", PROF_RUN, "--trace",
                     "-o", "small", alone, "flood", FLOOD)
    [trace] = traces_in(bench).values()
    assert trace.ending == STOPPED and "nearly full" in trace.reason in done.stderr
    assert_prefix(trace, 0, FLOOD - 1)
    assert counted_calls(bench)["MPI_Sendrecv"] == FLOOD


def recorder_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[1])


def await_true(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGSTOP])
def test_the_program_outlives_its_recorder(bench, alone, mishap):
    with bench.start(PROF_RUN, "--trace", alone, "gated", FLOOD, stdin=subprocess.PIPE) as job:
        pid = int(await_value(job, "pid"))
        recorder = recorder_of(pid)
        os.kill(recorder, mishap)
        print(file=job.stdin, flush=True)
        if mishap == signal.SIGSTOP:
            try:
                await_true(lambda: ") Z " in Path(f"/proc/{pid}/stat").read_text())
            finally:
                os.kill(recorder, signal.SIGCONT)
        [warning] = warnings(job.communicate(timeout=60)[1])
    [trace] = traces_in(bench).values()
    assert job.returncode == 0 and "trace" in warning
    if mishap == signal.SIGKILL:
        assert trace.ending == CUT
    else:
        assert trace.ending == STOPPED and "had to wait" in warning
        assert_prefix(trace, 1000, FLOOD - 1)
        assert counted_calls(bench)["MPI_Sendrecv"] == FLOOD


@pytest.mark.parametrize("how, function", [("hang", "MPI_Recv"), ("spin", "MPI_Iprobe")])
def test_a_killed_job_shows_where_it_hung(bench, alone, how, function):
    def has_waited():
        trace = traces_in(bench)[0]
        return trace.seconds(sum(c.left - c.entered for c in trace.calls[101:])) > 0.1

    with bench.start(PROF_RUN, "--trace", alone, how) as job:
        try:
            await_value(job, "pid")
            await_true(has_waited)
        finally:
            os.killpg(job.pid, signal.SIGKILL)
    [trace] = traces_in(bench).values()
    assert trace.ending == CUT and calls_of(trace)["MPI_Barrier"] == 100
    assert {call.function for call in trace.calls[101:]} == {function}
    assert how == "spin" or trace.calls[-1].left == trace.until
