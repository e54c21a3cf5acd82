"""Both profilers' samples in one form: raw frames, so that no naming can hide a difference."""
import os
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from binutils import Function, Module, module_at, output_of


class Frame(NamedTuple):
    module: Module | None
    address: int  # a byte of the call; in a leaf, the start of the function

    def function(self) -> Function | None:
        return self.module.function_at(self.address) if self.module else None

    def whole_function(self) -> "Frame":
        function = self.function()
        return Frame(self.module, function.start) if function else self

    def __str__(self) -> str:
        return f"{Path(self.module.path).name}+{self.address:#x}" if self.module else "?"


UNKNOWN = Frame(None, 0)
Stack = tuple[Frame, ...]  # leaf first


@dataclass
class Samples:
    stacks: Counter[Stack] = field(default_factory=Counter)
    names: dict[Frame, str] = field(default_factory=dict)  # perf's, of leaves
    vdso: str = ""  # the path of a copy

    def add(self, frames: list[Frame], count: int) -> Frame:
        """Returns the leaf."""
        leaf = frames[0].whole_function() if frames else UNKNOWN
        self.stacks[(leaf, *frames[1:])] += count
        return leaf

    def leaves(self) -> Counter[Frame]:
        leaves: Counter[Frame] = Counter()
        for stack, count in self.stacks.items():
            leaves[stack[0]] += count
        return leaves


def is_complete(stack: Stack) -> bool:
    """Whether it reaches its thread's entry with no gap, whatever the profiler claims."""
    root = stack[-1].function()
    return root is not None and root.outermost and UNKNOWN not in stack


def read_rankprof(dump: Path, profile: Path, ignored_program: Path) -> Samples:
    samples = Samples()
    for rank_file in sorted(profile.glob("*/rank-*.prof")):
        paths: list[str] = []
        wanted = False

        def frame(word: str) -> Frame:
            index, _, address = word.partition(":")
            module = module_at(paths[int(index)]) if address else None
            return Frame(module, int(address, 16)) if module else UNKNOWN

        for line in output_of(dump, rank_file).splitlines():
            kind, first, rest = (line.split(" ", 2) + [""])[:3]
            if kind == "module":
                if rest == "[vdso]":
                    rest = samples.vdso = str(profile / "modules" / first)
                paths.append(os.path.realpath(rest))
            elif kind == "thread":
                wanted = rest != str(ignored_program)
            elif wanted:
                samples.add([frame(word) for word in rest.split()], int(first))
    return samples


def read_perf(folder: Path, vdso: str) -> Samples:
    """Like rankprof, this charges a sample in the kernel to the user's frames."""
    @cache
    def frame(path: str, offset: int) -> Frame:
        module = module_at(os.path.realpath(vdso if path == "[vdso]" else path))
        return Frame(module, module.address_of(offset)) if module else UNKNOWN

    samples = Samples()
    for data in sorted(folder.glob("*.data")):
        text = output_of("perf", "script", "--input", data, "--fields", "tid,ip,sym,dso",
                         "--no-inline", "--max-stack", 1024)
        for sample in filter(str.strip, text.split("\n\n")):
            rows = [(frame(path, int(offset, 16)), name) for offset, name, path
                    in re.findall(r"^\t *([0-9a-f]+) (.*) \(([/[].*)\)$", sample, re.M)]
            leaf = samples.add([found for found, _ in rows], 1)
            if rows and rows[0][1] != "[unknown]":
                samples.names[leaf] = rows[0][1]
    return samples
