"""A report on a large launch is remembered, and only for as long as it is true."""
import os
import shutil
import struct
import time
import zlib

import pytest

from harness import PROGRAMS, Bench

RANKS = 512


def as_rank(file, number):
    """The bytes of a lone rank's file with another number, by docs/format.md."""
    def sealed(data):
        return data + struct.pack("<I", zlib.crc32(data))

    def two_bytes(value):
        return bytes([value & 0x7f | 0x80, value >> 7])

    tag, flags, _, packed = struct.unpack_from("<4sIII", file, 68)
    info = two_bytes(number) + two_bytes(RANKS) + zlib.decompress(file[84:84 + packed])[2:]
    stream = zlib.compress(info)
    snapshot = sealed(struct.pack("<4sIII", tag, flags, len(info), len(stream)) + stream)
    snapshot += file[88 + packed:]
    return file[:12] + sealed(struct.pack("<QQQ", 1, 68, len(snapshot))) + bytes(28) + snapshot


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("recall"))
    for name in "known_split.c", "work.h":
        shutil.copy2(PROGRAMS / name, bench.folder)
    bench.profile(bench.build(bench.folder / "known_split.c"))
    [first] = bench.folder.glob("prof.out/*/rank-00000.prof")
    file = first.read_bytes()
    for number in range(RANKS):
        first.with_name(f"rank-{number:05}.prof").write_bytes(as_rank(file, number))
    bench.launch = first.parent
    time.sleep(1)  # nothing is remembered that rests on a file of this very second
    return bench


@pytest.fixture
def large(recorded, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    recorded.answers = lambda: {file: file.stat().st_mtime_ns
                                for file in tmp_path.glob("rankprof/*")}
    return recorded


@pytest.mark.parametrize("question", [[], ["--lines", "--format", "csv"], ["--waits", "--format",
                                                                           "json"]])
def test_the_same_question_gets_the_same_answer_without_new_work(large, question):
    fresh = large.text("--no-cache", *question)
    assert not large.answers()
    first = large.text(*question)
    stored = large.answers()
    again = large.text(*question)
    assert len(stored) == 1 and large.answers() == stored
    assert fresh.stdout == first.stdout == again.stdout != ""
    assert fresh.stderr == first.stderr == again.stderr


def test_a_trace_that_grows_is_noticed(large):
    trace = large.launch / "rank-00007.trace"
    try:
        for size in 100, 200:
            trace.write_bytes(bytes(size))
            assert large.report("--ranks")["quality"]["trace"]["bytes"] == size
    finally:
        trace.unlink()


def test_another_question_or_screen_gets_its_own_answer(large):
    assert len(large.report("--ranks")["rows"]) == RANKS
    assert len(large.report("--ranks", "--rank", "0-9")["rows"]) == 10
    assert len(large.text("--ranks", "--top", "0").stdout.splitlines()) > RANKS
    wide, narrow = (large.text("--ranks", env={"COLUMNS": width}).stdout for width in ("99", "50"))
    assert max(map(len, narrow.splitlines())) <= 50 < max(map(len, wide.splitlines()))
    assert f"0-{RANKS - 1}" in wide and len(wide.splitlines()) < 24


def test_a_rank_file_that_changes_in_place_is_noticed(large):
    file = large.launch / "rank-00300.prof"
    whole = file.read_bytes()
    assert large.report("--functions")["quality"]["ranks_present"] == RANKS
    file.write_bytes(whole[:100])
    assert large.report("--functions")["quality"]["ranks_present"] == RANKS - 1
    file.write_bytes(whole)
    assert large.report("--functions")["quality"]["ranks_present"] == RANKS


def test_a_source_file_that_goes_and_comes_is_noticed(large):
    def shows_source():
        return any(row["source"] for row in large.report("--lines")["rows"])

    hidden = large.folder / "hidden"
    hidden.mkdir()
    assert shows_source()
    for name in "known_split.c", "work.h":
        os.rename(large.folder / name, hidden / name)
    assert not shows_source()
    for file in hidden.iterdir():
        os.rename(file, large.folder / file.name)
    time.sleep(1)
    assert shows_source()


def test_a_damaged_or_closed_cache_costs_only_time(large):
    right = large.text("--functions").stdout
    [answer] = large.answers()
    answer.write_bytes(answer.read_bytes().replace(b"heavy", b"wrong"))
    assert large.text("--functions").stdout == right
    assert large.text("--functions", env={"XDG_CACHE_HOME": "/proc/none"}).stdout == right
