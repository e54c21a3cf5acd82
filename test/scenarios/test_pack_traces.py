"""Traces as files: what the summary says of them, and how they travel in a packed file."""
import os
import re
import shutil
import struct
import zlib

import pytest

from harness import PROF_REPORT, Bench, mpirun

# Ranks that share a core would else spin for a time slice in every call.
LAUNCHER = [*mpirun("openmpi", 2), "--mca", "mpi_yield_when_idle", "1"]


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("traced"))
    bench.program = bench.build("trace_halo.c", compiler="mpicc.openmpi")
    bench.profile("--trace", bench.program, launcher=LAUNCHER)
    return bench


@pytest.fixture
def traces(job, bench):
    """The trace files in a copy of the job's profile."""
    shutil.copytree(job.folder / "prof.out", bench.folder / "prof.out")
    return sorted(bench.folder.glob("prof.out/*/*.trace"))


def quality(bench, *arguments):
    return bench.report("--ranks", *arguments)["quality"]


def timeline(bench, profile):
    bench.text("--export", "perfetto", "-o", "timeline", profile)
    return (bench.folder / "timeline").read_bytes()


def test_the_summary_has_the_real_size_or_a_fair_estimate(bench, traces):
    size = sum(file.stat().st_size for file in traces)
    told = quality(bench)["trace"]
    assert (told["bytes"], told["ranks"], told["ending"]) == (size, 2, "complete")
    assert f"Trace: {size / 1024:.0f} KiB." in bench.text().stdout
    assert quality(bench, "--rank", 1)["trace"]["bytes"] == traces[1].stat().st_size

    for file in traces:
        file.unlink()
    report = quality(bench)
    assert not [warning for warning in report["warnings"] if "trace" in warning]
    assert report["trace"]["estimated_bytes"] == pytest.approx(size, rel=0.3)
    summary = bench.text().stdout
    assert "would take about" in summary and len(summary.splitlines()) < 24


def test_polling_makes_the_estimate_a_range(job, bench):
    bench.profile("--trace", job.program, "polls", launcher=LAUNCHER)
    told = quality(bench)["trace"]
    assert 0.7 * told["estimated_least_bytes"] < told["bytes"] < 1.3 * told["estimated_bytes"]
    for file in bench.folder.glob("prof.out/*/*.trace"):
        file.unlink()
    assert re.search(r"would take \d+ KiB to [\d.]+ [KM]iB", bench.text().stdout)


def test_a_cut_or_lost_trace_is_told_of_before_and_after_packing(bench, traces):
    os.truncate(traces[0], traces[0].stat().st_size // 2)
    traces[1].unlink()
    report = quality(bench)
    assert report["trace"]["ending"] == "cut" and not report["partial"]
    told = "\n".join(report["warnings"])
    assert "rank 0: the trace file is cut short" in told
    assert "rank 1: the trace file is missing" in told
    assert ", 1 trace (" in bench.text("--pack", "run.pack").stdout
    assert quality(bench, "run.pack") == report


@pytest.mark.parametrize("launcher", [[], mpirun("mpich", 2)], ids=["alone", "shared"])
def test_a_packed_file_has_the_traces(bench, traces, launcher):
    waits, events = bench.report("--waits"), timeline(bench, "prof.out")
    assert "2 ranks, 2 traces (" in bench.run(*launcher, PROF_REPORT, "--pack", "run.pack").stdout
    packed = (bench.folder / "run.pack").read_bytes()
    assert all(packed.count(file.read_bytes()) == 1 for file in traces)
    shutil.rmtree(bench.folder / "prof.out")
    assert bench.report("--waits", "run.pack") == waits
    assert timeline(bench, "run.pack") == events


def test_code_that_only_a_trace_has_met_keeps_its_name(job, bench, traces):
    """As with a killed job, whose rank files can be from before its first call."""
    bench.profile("-o", "early", "--no-mpi", "-F", 1, job.program, launcher=LAUNCHER)
    for file in bench.folder.glob("early/*/*.prof"):
        shutil.copy(file, traces[0].parent)
    bench.text("--pack", "run.pack")
    assert timeline(bench, "run.pack") == timeline(bench, "prof.out")


def test_traces_can_be_left_out_and_older_readers_pass_them_by(bench, traces):
    assert "no traces" in bench.text("--pack", "small.pack", "--no-trace").stdout
    assert traces[0].read_bytes()[:100] not in (bench.folder / "small.pack").read_bytes()

    # To an older reader, their index is a chunk that it does not know.
    bench.text("--pack", "run.pack")
    packed = bytearray((bench.folder / "run.pack").read_bytes())
    at = packed.rindex(b"TRCS")
    packed[at:at + 4] = b"XXXX"
    struct.pack_into("<I", packed, at + 16, zlib.crc32(packed[at:at + 16]))
    (bench.folder / "run.pack").write_bytes(packed)

    for file in traces:
        file.unlink()
    untraced = bench.report("--mpi")
    assert bench.report("--mpi", "small.pack") == bench.report("--mpi", "run.pack") == untraced


def test_a_trace_that_cannot_be_read_is_not_dropped_in_silence(bench, traces):
    traces[1].unlink()
    os.mkfifo(traces[1])
    said = bench.text("--pack", "run.pack", status=1).stderr
    assert traces[1].name in said and "--no-trace" in said
    assert not list(bench.folder.glob("run.pack*"))
    bench.text("--pack", "run.pack", "--no-trace")
