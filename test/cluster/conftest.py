"""Tests on a cluster of two hosts, made of namespaces. They need root.

They use the prof-run and prof-report on PATH.
"""
import functools
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parent.parent / "scenarios"))
pytest.register_assert_rewrite("cluster", "planted", "ring")

from cluster import start_cluster  # noqa: E402
from harness import Bench  # noqa: E402


@pytest.fixture(scope="module")
def cluster():
    with start_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    @functools.cache
    def build(source, mpi):
        return Bench(tmp_path_factory.mktemp(mpi)).build(source, compiler=f"mpicc.{mpi}")
    return build


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
