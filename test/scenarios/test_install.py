"""The installed tree. tools/check builds it from the tarball, and moves it before these tests."""
import re
import shlex
import shutil
from pathlib import Path

import pytest

from harness import PROF_RUN, line_of, mpirun, warnings

MODULES = Path("/usr/share/modules/init/bash")
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
# rankprof is not on this PATH.
FRESH = ["env", "-i", "PATH=/usr/bin:/bin", "HOME=."]

both_commands = pytest.mark.parametrize("name", ["prof-run", "prof-report"])
needs_modules = pytest.mark.skipif(not MODULES.exists(), reason="no environment-modules")
needs_completion = pytest.mark.skipif(not BASH_COMPLETION.exists(), reason="no bash-completion")


@pytest.fixture
def tree():
    return Path(PROF_RUN).parent.parent


def options_in(text):
    return set(re.findall(r"(?<![\w-])(--[a-z][a-z-]*[a-z]|-[A-Za-z])(?![\w-])", text))


@both_commands
def test_version_needs_no_environment(bench, tree, name):
    done = bench.run("env", "-i", tree / "bin" / name, "--version")
    assert re.match(rf"{name} .*\d+\.\d+\.\d+", done.stdout)
    assert not done.stderr


@both_commands
def test_help_fits_a_terminal(bench, tree, name):
    done = bench.run(tree / "bin" / name, "--help")
    assert {"--help", "--version"} <= options_in(done.stdout)
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert not done.stderr


@both_commands
def test_man_finds_a_page_with_every_option(bench, tree, name):
    env = {"MANPATH": str(tree / "share" / "man"), "MANWIDTH": "1000", "LC_ALL": "C"}
    page = bench.run("man", "--no-hyphenation", name, env=env).stdout
    assert re.search(rf"NAME\s+{name} - \w", page)
    help_text = bench.run(tree / "bin" / name, "--help").stdout
    assert options_in(help_text) - options_in(page) == set()


def test_the_main_job(bench, tree):
    program = bench.build("mpi_ranks.c", compiler="mpicc.openmpi")
    installed = [*FRESH, f"PATH={tree}/bin:/usr/bin:/bin"]
    assert warnings(bench.run(*installed, *mpirun("openmpi", 2), "prof-run", program).stderr) == []
    lines = bench.run(*installed, "prof-report", "--lines").stdout
    assert re.search(rf"mpi_ranks.c:{line_of('mpi_ranks.c', 'BURN')} .* BURN\(seconds\);", lines)
    # Counts show that the probe was found.
    calls = bench.run(*installed, "prof-report", "--mpi").stdout
    assert re.search(r" 4 .*MPI_Barrier|MPI_Barrier.* 4 ", calls)


@needs_modules
@pytest.mark.parametrize("linked, settings", [(False, []), (True, ["MANPATH=/usr/share/man"])])
def test_the_module_loads_and_unloads(bench, tree, linked, settings):
    modules = tree / "share" / "modulefiles"
    [file] = (modules / "rankprof").iterdir()
    if linked:
        modules = bench.folder / "site"
        (modules / "rankprof").mkdir(parents=True)
        (modules / "rankprof" / file.name).symlink_to(file)
    script = f"""
        source {MODULES}
        module use "$0"
        before=$PATH:$MANPATH:/usr/local/share:/usr/share
        module load rankprof
        type -P prof-run
        man -w prof-report
        manpath
        prof-run --version
        echo "$XDG_DATA_DIRS"
        module unload rankprof
        test "$before" = "$PATH:$MANPATH:$XDG_DATA_DIRS"
    """
    done = bench.run(*FRESH, *settings, "bash", "-ec", script, modules)
    command, page, manpath, version, data = done.stdout.splitlines()
    assert Path(command).samefile(PROF_RUN)
    assert Path(page).samefile(tree / "share/man/man1/prof-report.1")
    assert "/usr/share/man" in manpath.split(":")
    assert version.split()[-1] == file.name
    assert data.split(":")[1:] == ["/usr/local/share", "/usr/share"]


def completions(bench, setup, *lines):
    """Types each line into an interactive bash, and returns the words that completion offers."""
    # Escape * inserts all that is offered. The line is then put in quotes, behind an echo.
    keys = "".join(f"{line}\x1b*\x01echo \"\x05\"\n" for line in lines)
    done = bench.run(*FRESH, "TERM=dumb", "setsid", "bash", "--norc", "-i",
                     input=f"{setup}\n{keys}")
    typed = done.stdout.splitlines()
    assert len(typed) == len(lines), done.stderr
    return [set(text.split()[len(line.split(" ")) - 1:]) for line, text in zip(lines, typed)]


def by_hand(tree):
    """Sets up completion without the bash-completion package."""
    folder = shlex.quote(str(tree))
    return f"PATH={folder}/bin:$PATH; source {folder}/share/bash-completion/completions/prof-run"


@both_commands
def test_completion_offers_the_options_of_the_help(bench, tree, name):
    help_text = bench.run(name, "--help").stdout
    options = {option for option in options_in(help_text) if option.startswith("--")}
    assert completions(bench, by_hand(tree), f"{name} -") == [options]


def test_completion_of_values_profiles_and_programs(bench, tree):
    (bench.folder / "results").mkdir()
    (bench.folder / "results.txt").touch()
    shutil.copy("/bin/true", bench.folder / "solver")
    cases = {
        "prof-report --format ": {"table", "csv", "json"},
        "prof-report --format=j": {"--format=json"},
        "prof-report --export p": {"perfetto", "pprof"},
        "prof-report --top ": set(),
        "prof-report --source-dir res": {"results"},
        "prof-report -o res": {"results", "results.txt"},
        "prof-report --time 1:2 --lines res": {"results", "results.txt"},
        "prof-report results --mpi-si": {"--mpi-sites", "--mpi-sizes"},
        "prof-run -o res": {"results"},
        "prof-run -e ipc,flo": {"ipc,flops"},
        "prof-run --event page-f": {"page-faults"},
        "prof-run -e cycles:u --rate=99 --no-m": {"--no-mpi"},
        "prof-run -F 99 --no-mpi ./sol": {"./solver"},
        "prof-run -- prof-rep": {"prof-report"},
        "prof-run ./solver --no-m": {"--no-m"},
        "prof-run ./solver results.": {"results.txt"},
    }
    offered = [{word.rstrip("/") for word in words}
               for words in completions(bench, by_hand(tree), *cases)]
    assert dict(zip(cases, offered)) == cases


@needs_modules
@needs_completion
def test_the_module_brings_completion(bench, tree):
    setup = (f"source {BASH_COMPLETION}; source {MODULES}; "
             f"module use {shlex.quote(str(tree))}/share/modulefiles; module load rankprof")
    lines = "prof-report --func", "prof-run --no-m", "prof-run -F 9 prof-report --lin"
    assert completions(bench, setup, *lines) == [{"--functions"}, {"--no-mpi"}, {"--lines"}]
