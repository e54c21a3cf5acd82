"""The installed tree. tools/check moves it before these tests run."""
import re
from pathlib import Path

import pytest

from harness import PROF_RUN

pytestmark = pytest.mark.parametrize("name", ["prof-run", "prof-report"])


@pytest.fixture
def tree():
    return Path(PROF_RUN).parent.parent


def options_in(text):
    return set(re.findall(r"(?<![\w-])(--[a-z][a-z-]*[a-z]|-[A-Za-z])(?![\w-])", text))


def test_version_needs_no_environment(bench, tree, name):
    done = bench.run("env", "-i", tree / "bin" / name, "--version")
    assert re.match(rf"{name} .*\d+\.\d+\.\d+", done.stdout)
    assert not done.stderr


def test_help_fits_a_terminal(bench, tree, name):
    done = bench.run(tree / "bin" / name, "--help")
    assert {"--help", "--version"} <= options_in(done.stdout)
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert not done.stderr


def test_man_finds_a_page_with_every_option(bench, tree, name):
    env = {"MANPATH": str(tree / "share" / "man"), "MANWIDTH": "1000", "LC_ALL": "C"}
    page = bench.run("man", "--no-hyphenation", name, env=env).stdout
    assert re.search(rf"NAME\s+{name} - \w", page)
    help_text = bench.run(tree / "bin" / name, "--help").stdout
    assert options_in(help_text) - options_in(page) == set()
