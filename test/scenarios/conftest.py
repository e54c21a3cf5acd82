"""Scenario tests: build a tiny program, profile it, read the report.

They use the prof-run and prof-report on PATH, as a user would.
"""
import pytest

from harness import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
