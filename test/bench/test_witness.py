"""The benchmark must be able to fail: its judges get stacks that are known to be wrong."""
import random
import re
from collections import Counter

import pytest

from binutils import Module, output_of
from stacks import UNKNOWN, Frame, is_complete
from witness import Disassembly, Link, novelty

FAR = 1 << 40  # from every function
LIBRARY = """
int imported(int x) { return x * 3; }
int not_imported(int x) { return x * 5; }
"""
PROGRAM = """
#define APART __attribute__((noipa))
int imported(int);
APART int leaf(int x) { return x * 7; }
APART int direct(int x) { return leaf(x) + 1; }
APART int jumps(int x) { return leaf(x + 1); }
APART int through_jump(int x) { return jumps(x) + 1; }
APART int through_plt(int x) { return imported(x) + 1; }
APART int through_pointer(int (*f)(int)) { return f(1) + 1; }
int main(void) { return 0; }
"""


@pytest.fixture(scope="module", params=["-pie", "-no-pie", "-fno-plt", "-fuse-ld=lld"])
def built(request, tmp_path_factory):
    """Each function's start, and the last byte of its call, by their names."""
    folder = tmp_path_factory.mktemp("witness")
    library, program = folder / "library.so", folder / "program"
    (folder / "library.c").write_text(LIBRARY)
    (folder / "program.c").write_text(PROGRAM)
    output_of("gcc", "-O2", "-shared", "-fPIC", folder / "library.c", "-o", library)
    output_of("gcc", "-O2", request.param, folder / "program.c", library, "-o", program)
    starts, calls = {}, {}
    for path in library, program:
        module = Module(str(path))
        for start, name, body in re.findall(r"(\w+) <(\w+)>:\n(.*?)\n\n",
                                            output_of("objdump", "-dw", path), re.S):
            starts[name] = Frame(module, int(start, 16))
            if after := re.search(r"call .*\n *(\w+):", body):
                calls[name] = Frame(module, int(after[1], 16) - 1)
    return starts, calls


def test_disassembly_refutes_only_what_cannot_be(built):
    starts, calls = built
    code = Disassembly([tuple(starts.values())])
    for caller, callee, expected in [
            ("direct", "leaf", Link.CONFIRMED),
            ("direct", "jumps", Link.REFUTED),
            ("through_jump", "leaf", Link.CONFIRMED),
            ("through_jump", "direct", Link.REFUTED),
            ("through_plt", "imported", Link.CONFIRMED),
            ("through_plt", "not_imported", Link.REFUTED),
            ("through_pointer", "leaf", Link.OPEN)]:
        assert code.links((starts[callee], calls[caller])) == [expected], (caller, callee)
    assert code.links((starts["leaf"], starts["direct"])) == [Link.REFUTED]


def test_only_an_unbroken_stack_to_the_entry_is_complete(built):
    starts, calls = built
    assert is_complete((starts["leaf"], calls["_start"]))
    assert not is_complete((starts["leaf"], calls["direct"]))
    assert not is_complete((starts["leaf"], UNKNOWN, calls["_start"]))


def test_rare_paths_are_excused_and_invented_ones_are_not(built):
    root = built[1]["_start"]
    dice = random.Random(1)

    def draw(size):
        paths = dice.choices(range(5000), [(i + 1) ** -1.4 for i in range(5000)], k=size)
        return Counter((Frame(root.module, FAR + path), root) for path in paths)

    reference, right = draw(20000), draw(10000)
    found = novelty(right, right.total(), reference, 2)
    assert found.unseen > 0.01 and found.excess == 0

    # None is frequent enough to stand out alone.
    wrong = right + Counter((Frame(root.module, FAR - i - 1), root) for i in range(200))
    assert 0.01 < novelty(wrong, wrong.total(), reference, 2).excess <= 0.02
