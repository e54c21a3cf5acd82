"""Scenario tests: build a tiny program, profile it, read the report.

They use the prof-run and prof-report on PATH, as a user would.
"""
import pytest

from harness import Bench, inflate_debug_files

pytest.register_assert_rewrite("planted")

# These go by counts and CPU time, or leave room for delays, so tools/check builds and lints in the
# time that they leave. Any other file, and a test that is marked `alone`, runs by itself.
SHARING_CORES = {
    "annotate", "counters", "crowds", "diff", "endings", "events", "export", "export_timeline",
    "harmless", "html", "heap", "heap_ways", "install", "io", "io_mpi", "launches", "limits",
    "loops", "mpi_counts", "mpi_loading", "probe_paths", "regions",
    "pack", "probe_openmp", "recall", "report", "report_events", "report_text", "stacks", "stuck",
    "symbols", "symbols_names", "trace", "trace_clocks", "trace_openmp"}


def pytest_addoption(parser):
    parser.addoption("--every-variant", action="store_true",
                     help="run each planted fault in both languages, with each MPI or runtime")


def pytest_configure(config):
    for marker in ("every_variant: runs only with --every-variant",
                   "shares_cores: may run beside work of the lowest priority",
                   "alone: may not, although the rest of its file may"):
        config.addinivalue_line("markers", marker)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("every_variant"):
        items[:] = [item for item in items if not item.get_closest_marker("every_variant")]
    for item in items:
        topic = item.path.stem.removeprefix("test_")
        if topic in SHARING_CORES and not item.get_closest_marker("alone"):
            item.add_marker("shares_cores")


@pytest.fixture(scope="session", autouse=True)
def quick_reports(tmp_path_factory):
    inflate_debug_files(tmp_path_factory.mktemp("debug"))


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
