"""Functions are named as in the source, and one row each."""
import re
from collections import Counter

import pytest

from harness import PROGRAMS, line_of, row

REGION = " [OpenMP region]"


def busy(bench, program, module=None):
    """How many rows with work of their own there are, for each name."""
    bench.profile_whole("-F", 2000, program, env={"OMP_WAIT_POLICY": "passive"})
    rows = [r for r in bench.report("--functions")["rows"]
            if r["module"] == (module or program.name)]
    # The programs give each function the same work.
    most = max(r["cpu_s"] for r in rows)
    return Counter(r["function"] for r in rows if r["cpu_s"] > most / 20)


@pytest.mark.parametrize("flags", [
    "-g", "-g0", "-g0 -flto", "-g0 -fuse-ld=mold", "-g0 strip"])
def test_c_names_are_not_demangled_and_statics_stay_apart(bench, flags):
    options = flags.replace("strip", "").split()
    second = bench.build("symbols_names.c", "-c", "-DSECOND", *options,
                         output="second.o")
    program = bench.build("symbols_names.c", second, *options)
    if "strip" in flags:
        bench.run("strip", "-g", program)
    assert busy(bench, program) == {"a": 1, "i": 1, "twin": 2}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_names(bench, compiler):
    source = "symbols_names.cpp"
    program = bench.build(source, "-fopenmp", compiler=compiler)
    assert busy(bench, program) == {
        "(anonymous namespace)::cell::operator+=": 1,
        "(anonymous namespace)::both": 1,
        "mesh::grid<double>::sweep": 1,
        "mesh::grid<float>::sweep": 1,
        "mesh::scale": 2,
        "mesh::relax" + REGION: 1,
        "main::{lambda:%d}::operator()" % line_of(source, "LAMBDA"): 1,
    }


def test_cpp_names_without_g(bench):
    program = bench.build("symbols_names.cpp", "-fopenmp", "-g0")
    assert busy(bench, program) == {
        "(anonymous namespace)::cell::operator+=": 1,
        "(anonymous namespace)::both": 1,
        "main": 1,
        "mesh::grid<double>::sweep": 1,
        "mesh::grid<float>::sweep": 1,
        "mesh::scale": 2,
        "mesh::relax" + REGION: 1,
        "main::{lambda(double)#1}::operator()": 1,
    }


@pytest.mark.parametrize("flags", ["-fno-inline", "-flto -fuse-ld=gold"])
def test_fortran_names_line_and_caller(bench, flags):
    source = "symbols_names.f90"
    program = bench.build(source, "-fopenmp", *flags.split())
    assert busy(bench, program) == {
        "solver::relax": 1, "solver::relax::inner": 1, "outside": 1,
        "heat" + REGION: 1}
    relax = row(bench.report("--functions"), function="solver::relax")
    line = row(bench.report("--lines"), file=str(PROGRAMS / source),
               line=line_of(source, "HOT"))
    assert line["self_s"] > 0.9 * relax["self_s"]
    paths = bench.stacks()
    hot = max((p for p in paths if p[-1] == "solver::relax"), key=paths.get)
    assert hot[-2] == "heat"


def test_fortran_names_without_g(bench):
    program = bench.build("symbols_names.f90", "-fopenmp", "-fno-inline",
                          "-g0")
    assert busy(bench, program) == {
        "solver::relax": 1, "inner": 1, "outside": 1, "MAIN__" + REGION: 1}


def test_a_stripped_library_never_blames_the_nearest_export(bench):
    library = bench.build("symbols_library.c", "-shared", "-fPIC",
                          "-fno-toplevel-reorder", "-Wl,-soname,libwork.so.1",
                          output="libwork.so.1.0.0")
    (bench.folder / "libwork.so.1").symlink_to(library)
    symbols = bench.run("nm", "-n", library).stdout
    start = re.search(r"T bystander\n(\w+) t internal", symbols)[1]
    bench.run("strip", library)
    program = bench.build("symbols_client.c", library, "-Wl,-rpath,$ORIGIN")
    name = f"libwork.so.1+{int(start, 16):#x}"
    assert busy(bench, program, "libwork.so.1") == {name: 1}
    assert ("main", "exported", name) in [p[-3:] for p in bench.stacks()]
