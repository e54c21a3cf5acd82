"""The overhead benchmark's statistics, and its readers of other tools' output."""
import math
import struct

import pytest

from estimates import paired_ratio, percentile, student_t
from footprint import resident_bytes
from holds import Holds, read_holds
from parts import mean_stall
from peers import count_gperftools, tools
from runs import Failure, Table, read_meter
from wall import turn_order

# 10 is the supervisor, 11 the recorder, 12 the program and 13 its child.
SWITCHES = """\
    0/0     0.000000000: PERF_RECORD_COMM: perf-exec:10/10
   10/10   50.000000000: PERF_RECORD_COMM exec: prof-run:10/10
   10/10   50.001000000: PERF_RECORD_FORK(11:11):(10:10)
   10/10   50.001100000: PERF_RECORD_SWITCH OUT
   11/11   50.002000000: PERF_RECORD_SWITCH IN
   11/11   50.002100000: PERF_RECORD_FORK(12:12):(11:11)
   11/11   50.002200000: PERF_RECORD_COMM: prof-recorder:11/11
   11/11   50.005000000: PERF_RECORD_SWITCH OUT
   12/12   50.005000000: PERF_RECORD_SWITCH IN
   12/12   50.006000000: PERF_RECORD_COMM exec: app:12/12
   12/12   51.500000000: PERF_RECORD_FORK(13:13):(12:12)
   13/13   51.600000000: PERF_RECORD_SWITCH IN
   13/13   51.700000000: PERF_RECORD_EXIT(13:13):(12:12)
   12/12   52.000000000: PERF_RECORD_SWITCH OUT preempt
   11/11   52.000000000: PERF_RECORD_SWITCH IN
   11/11   52.000100000: PERF_RECORD_SWITCH OUT preempt
   11/11   52.000105000: PERF_RECORD_SWITCH IN
   11/11   52.000150000: PERF_RECORD_SWITCH OUT
   11/11   52.001000000: PERF_RECORD_SWITCH IN
   11/11   52.001040000: PERF_RECORD_SWITCH OUT
   11/14   52.500000000: PERF_RECORD_SWITCH IN
   11/14   52.500700000: PERF_RECORD_EXIT(11:14):(10:10)
   12/12   53.000000000: PERF_RECORD_EXIT(12:12):(11:11)
   11/11   53.000010000: PERF_RECORD_SWITCH IN
   11/11   53.020000000: PERF_RECORD_EXIT(11:11):(10:10)
"""
SMAPS = """\
55d0c0000000-55d0c0021000 rw-p 00000000 00:00 0                          [heap]
Size:                132 kB
Rss:                 100 kB
Pss:                 100 kB
7f0000000000-7f0000081000 rw-s 00000000 00:0e 1057                       anon_inode:[perf_event]
Size:                516 kB
Rss:                 516 kB
7f0000100000-7f0000200000 rw-p 00000000 00:00 0\x20
Size:               1024 kB
Rss:                  24 kB
"""


@pytest.mark.parametrize("freedom, tabled", [(1, 12.706), (2, 4.303), (5, 2.571), (120, 1.980)])
def test_students_t_is_that_of_the_tables(freedom, tabled):
    assert student_t(freedom) == pytest.approx(tabled, rel=1e-3)


def test_pairing_takes_out_what_a_pair_shares():
    assert paired_ratio([11, 22, 44], [10, 20, 40]) == pytest.approx((1.1, 1.1, 1.1))


def test_the_interval_is_that_of_the_logarithms():
    margin = 4.303 * 0.1 / math.sqrt(3)
    assert paired_ratio([math.exp(log) for log in (0.1, 0.2, 0.3)], [1, 1, 1]) == pytest.approx(
        [math.exp(log) for log in (0.2, 0.2 - margin, 0.2 + margin)], rel=1e-3)


def test_a_percentile_is_one_of_the_values_and_errs_upwards():
    assert percentile(range(100, 0, -1), 0.99) == 99
    assert percentile(range(1, 51), 0.99) == 50
    assert percentile([3, 1, 2], 0.5) == 2


def test_a_lost_core_is_no_stall():
    assert mean_stall([10, 10, 10, 30, 4000]) == 15


def test_each_tool_comes_before_the_bare_run_as_often_as_after_it():
    every = tools("openmpi")
    orders = [turn_order(every, turn) for turn in range(4)]
    for tool in every:
        assert sum(order.index(tool) - order.index(None) for order in orders) == 0
    assert all(len(order) == len(every) + 1 for order in orders)


def test_holds_are_the_launchers_until_the_programs_end():
    holds = Holds()
    read_holds(SWITCHES, holds)
    assert holds.early == pytest.approx([3000e-6])
    assert holds.later == pytest.approx([150e-6, 40e-6, 700e-6])


@pytest.mark.parametrize("text", ["", SWITCHES + "11/11 53.1: PERF_RECORD_LOST lost 4\n"])
def test_missing_switches_give_no_figure(text):
    with pytest.raises(Failure):
        read_holds(text, Holds())


def test_rings_are_not_memory():
    assert resident_bytes(SMAPS) == 124 * 1024


def test_gperftools_samples_are_summed_up_to_the_trailer():
    words = [0, 3, 0, 4000, 0, 5, 2, 0xa0, 0xb0, 7, 1, 0xc0]
    assert count_gperftools(struct.pack("=15Q", *words, 0, 1, 0) + b"0-1 r-xp\n" * 9) == 12
    with pytest.raises(Failure):
        count_gperftools(struct.pack("=12Q", *words))


def test_meters_are_paired_by_rank(tmp_path):
    (tmp_path / "meter").write_text("8 1.5 10.0 12.0\n7 2.5 10.1 13.0\n")
    assert read_meter(tmp_path / "meter") == {7: (2.5, 10.1, 13), 8: (1.5, 10, 12)}


def test_only_a_missed_target_is_kept():
    table = Table()
    table.heading("case", "figures")
    for name, met in ("no target", None), ("met", True), ("missed", False):
        table.row(name, met=met)
    assert table.missed == ["case: missed"]
