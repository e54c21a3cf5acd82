"""The names that -e takes, and --list-events."""
import pytest

from harness import PROF_RUN, mpirun, row, warnings


@pytest.mark.parametrize("events, advice", [
    ("cycles,instrutions", "did you mean instructions?"),
    ("PAPI_FP_OP", "did you mean PAPI_FP_OPS?"),
    ("page-faults:x", ":u, :k or :uk"),
    ("", "--list-events"),
])
def test_a_misspelt_event_is_refused_before_the_program_starts(
        bench, events, advice):
    done = bench.profile("-e", events, "touch", "started", status=125)
    assert advice in done.stderr
    assert not list(bench.folder.iterdir())


def test_names_for_other_cpus_let_the_job_run(bench):
    """No CPU has both."""
    names = ["RETIRED_SSE_AVX_FLOPS:ANY", "FP_DP_SCALE_OPS_SPEC"]
    done = bench.profile("-e", ", ".join(names), "-e", "Faults,", "echo", "hi")
    assert done.stdout == "hi\n"
    assert len(warnings(done.stderr)) == 1
    report = bench.report("--counters")
    assert None in [row(report, event=name)["total"] for name in names]
    assert row(report, event="Faults")["total"] > 0


def test_what_is_listed_as_opening_is_counted(bench):
    text = bench.profile("--list-events").stdout
    assert len(text.splitlines()) <= 50
    software = text.split("\nSoftware")[1].split("\nlibpfm4")[0]
    names = software.split("\nPAPI")[0].split()
    assert "page-faults" in names
    assert not warnings(bench.profile("-e", ",".join(names), "true").stderr)
    assert "context-switches" in text


def test_a_word_narrows_the_list(bench):
    text = bench.profile("--list-events", "FAULTS").stdout
    assert "major-faults" in text.splitlines()
    assert "task-clock" not in text
    assert "No event" in bench.profile("--list-events", "qqqq").stdout


def test_one_rank_lists_for_all(bench):
    done = bench.run(*mpirun("mpich", 2), PROF_RUN, "--list-events")
    assert done.stdout.count("Events for -e") == 1
