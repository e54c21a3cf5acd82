"""Events in prof-report's views and formats."""
import csv
import io

import pytest
from pytest import approx

from harness import PROF_RUN, Bench, mpirun, row

EVENTS = ["page-faults", "minor-faults", "cycles"]
VIEWS = ["--functions", "--lines", "--ranks", "--threads", "--nodes"]
ROUNDS = 400


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Two ranks, of which the second works twice as long and has one more event."""
    bench = Bench(tmp_path_factory.mktemp("job"))
    program = bench.build("faults.c", "-pthread")
    command = [PROF_RUN, "-F", 2000, "-e", ",".join(EVENTS)]
    bench.run(*mpirun("openmpi", 1), *command, program, "alternate", ROUNDS, ":", "-n", 1,
              *command, "-e", "major-faults", program, "alternate", 2 * ROUNDS)
    return bench


def test_counters_spread_over_ranks(job):
    faults = row(job.report("--counters"), event="page-faults")
    assert faults["min"] == approx(16 * ROUNDS, abs=300)
    assert faults["max"] == approx(32 * ROUNDS, abs=300)
    assert faults["total"] == faults["min"] + faults["max"] == 2 * faults["mean"]
    assert (faults["max_rank"], faults["scaled"], faults["counted"]) == (1, False, 1)
    alone = row(job.report("--counters", "--rank", 1), event="page-faults")
    apart = row(job.report("--counters", "--per-rank"), event="page-faults", rank=1)
    assert alone["total"] == apart["total"] == faults["max"]


@pytest.mark.parametrize("view", VIEWS)
def test_views_add_up_to_the_total_in_every_format(job, view):
    total = row(job.report("--counters"), event="page-faults")["total"]
    rows = job.report(view)["rows"]
    counts = [r["events"]["page-faults"] for r in rows]
    # Faults before a thread was found belong to no thread; each estimate is rounded.
    slack = 300 if view == "--threads" else len(rows)
    assert sum(filter(None, counts)) == approx(total, abs=slack)
    cells = csv.DictReader(io.StringIO(job.text(view, "--format", "csv").stdout))
    assert [c["events.page-faults"] for c in cells] == ["" if n is None else str(n) for n in counts]
    text = job.text(view, env={"COLUMNS": "80"}).stdout
    assert "page-faults" in text and max(map(len, text.splitlines())) <= 80


def test_sorting_by_an_event(job):
    assert job.report("--functions")["rows"][0]["function"] != "touch"
    assert job.report("--functions", "--sort", "page-faults")["rows"][0]["function"] == "touch"
    assert job.report("--ranks", "--sort", "minor-faults")["rows"][0]["rank"] == 1
    refused = job.text("--lines", "--sort", "page-fault", status=2)
    assert refused.stdout == "" and "page-faults, minor-faults, cycles" in refused.stderr


def test_an_event_that_one_rank_lacks(job):
    report = job.report("--counters")
    assert row(report, event="major-faults", partial=True, ranks=1)["problem"]
    assert any("major-faults: measured on rank 1 only" in warning
               for warning in report["quality"]["warnings"])
    assert row(job.report("--ranks"), rank=0)["events"]["major-faults"] is None
    done = job.text("--functions", "--per-rank", "--format", "csv")
    assert len({len(cells) for cells in csv.reader(io.StringIO(done.stdout))}) == 1
    assert "major-faults: left out" in done.stderr


def test_what_the_machine_cannot_count_is_not_zero(job):
    report = job.report("--counters")
    cycles = row(report, event="cycles")
    if not cycles["problem"]:
        pytest.skip("this machine counts cycles")
    assert cycles["total"] is None
    assert sum(cycles["problem"] in warning for warning in report["quality"]["warnings"]) == 1
    assert all(r["events"]["cycles"] is None for r in job.report("--functions")["rows"])
    for view in [], ["--counters"]:
        assert "cycles not measured" in " ".join(job.text(*view).stdout.split())


def test_the_summary_stays_one_screen(job):
    lines = job.text().stdout.splitlines()
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert any(line.startswith("Counters: ") and "page-faults" in line for line in lines)


def test_a_window_of_time_has_no_events(job):
    report = job.report("--counters", "--time", "0.01:")
    assert [r["total"] for r in report["rows"]] == [None] * 4
    assert any("--time" in warning for warning in report["quality"]["warnings"])


def test_without_events_it_says_how_to_record_them(bench):
    bench.profile("true")
    assert "prof-run -e" in bench.text("--counters").stdout
    assert "prof-run -e" in bench.text("--counters", "--format", "csv").stderr
    assert bench.report("--counters")["rows"] == []
    assert bench.report("--ranks")["rows"][0]["events"] == {}
