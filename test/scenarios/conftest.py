"""Scenario tests: build a tiny program, profile it, read the report.

They use the prof-run and prof-report on PATH, as a user would.
"""
import pytest

from harness import Bench

pytest.register_assert_rewrite("planted")


def pytest_addoption(parser):
    parser.addoption("--every-variant", action="store_true",
                     help="run each planted fault in both languages, with each MPI or runtime")


def pytest_configure(config):
    config.addinivalue_line("markers", "every_variant: runs only with --every-variant")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("every_variant"):
        items[:] = [item for item in items if not item.get_closest_marker("every_variant")]


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
