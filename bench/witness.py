"""Two independent judges of call stacks. docs/benchmarks.md says what each can establish."""
import bisect
import math
from collections import Counter
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import Iterable, Iterator

from binutils import Instruction, Module
from stacks import Frame, Stack, is_complete

PLT_ENTRY_SIZE = 16
MOST_TAIL_CALLS = 200
# Paths are also compared by their outer frames alone. Those are the ones that can be stale, and
# they vary less, so that chance hides less.
DEPTHS = {"outer 6 frames": 6, "outer 10 frames": 10, "whole path": 1024}


class Link(Enum):
    CONFIRMED = "the call leads to the callee, directly or by PLT and tail calls"
    OPEN = "the call's target is chosen at run time"
    REFUTED = "there is no call, or it cannot lead to the callee"


class Disassembly:
    """Judges each step of a stack by the instruction at its call site."""

    def __init__(self, stacks: Iterable[Stack]) -> None:
        self.modules = {frame.module for stack in stacks for frame in stack if frame.module}

    def links(self, stack: Stack) -> list[Link]:
        return [self.judge(caller, callee.whole_function())
                for callee, caller in zip(stack, stack[1:])]

    @cache
    def judge(self, caller: Frame, callee: Frame) -> Link:
        outer, inner = caller.function(), callee.function()
        if not (caller.module and outer and inner) or outer.signal_frame or inner.signal_frame:
            return Link.OPEN
        code = caller.module.disassemble(outer.start, outer.end)
        call = code[bisect.bisect(code, caller.address, key=lambda each: each.address) - 1]
        if call.operation != "call":
            return Link.REFUTED

        verdict = Link.REFUTED
        seen: set[Frame] = set()
        waiting = list(self._targets(caller.module, call))
        while waiting:
            place = waiting.pop(0)
            if place is None or len(seen) > MOST_TAIL_CALLS:
                verdict = Link.OPEN
            elif place.whole_function() == callee:
                return Link.CONFIRMED
            elif place not in seen:
                seen.add(place)
                waiting += self._exits(place)
        # Any import's first call may go through the loader, which binds it.
        binding = callee.module is not None and "/ld-linux" in callee.module.path
        return Link.OPEN if binding and callee.module != caller.module else verdict

    def _targets(self, module: Module, branch: Instruction) -> Iterator[Frame | None]:
        """Where a call or jump may go. None is anywhere."""
        if branch.target is not None:
            yield Frame(module, branch.target)
            return
        name = module.imports.get(branch.slot or 0, "")
        places = [None if address is None else Frame(owner, address)
                  for owner in self.modules for address in owner.exports.get(name, [])]
        # With no definition among the sampled modules, it is in another, which may jump on.
        yield from places or [None]

    def _exits(self, place: Frame) -> Iterator[Frame | None]:
        """Where the code that is entered here may jump without leaving a frame."""
        assert place.module
        first = next(each for each
                     in place.module.disassemble(place.address, place.address + PLT_ENTRY_SIZE)
                     if each.operation != "endbr64")
        function = place.function()
        if first.operation == "jmp":
            yield from self._targets(place.module, first)
        elif not function:
            yield None
        else:
            for each in place.module.disassemble(function.start, function.end):
                inside = function.start <= (each.target or -1) < function.end
                if each.operation.startswith("j") and not inside:
                    yield from self._targets(place.module, each)


@dataclass
class Novelty:
    """Shares of all samples, for call paths that a reference never saw."""
    paths: Counter[Stack]
    unseen: float
    expected: float  # if both sides are right
    error: float  # the standard error of unseen - expected

    @property
    def excess(self) -> float:
        """What chance does not explain."""
        return max(0, self.unseen - self.expected - 2 * self.error)


def novelty(stacks: Counter[Stack], total: int, reference: Counter[Stack], depth: int) -> Novelty:
    """`stacks` are the complete ones among `total` samples."""
    def outer(stack: Stack) -> Stack:
        first, *callers = stack[-depth:]
        return (first.whole_function(), *callers)

    seen: Counter[Stack] = Counter()
    for stack, count in reference.items():
        if is_complete(stack):
            seen[outer(stack)] += count
    paths = Counter({stack: count for stack, count in stacks.items() if outer(stack) not in seen})
    size = reference.total()

    # Good and Turing: a new sample is on a new path as often as an old one is alone on its path.
    frequencies = Counter(seen.values())
    expected = frequencies[1] / size
    variance = paths.total() / total**2 + (frequencies[1] + 2 * frequencies[2]) / size**2

    # What the reference cut short excuses no more than its own share, of paths that begin alike.
    left = {stack: count / total for stack, count in paths.items()}
    for cut, count in reference.items():
        if is_complete(cut):
            continue
        known = tuple(frame for frame in cut if frame.module)
        allowance = count / size
        for stack in left:
            if stack[:len(known)] == known:
                excused = min(allowance, left[stack])
                allowance -= excused
                left[stack] -= excused
                expected += excused
    return Novelty(paths, paths.total() / total, expected, math.sqrt(variance))


@dataclass
class Verdict:
    total: int
    cut: Counter[Stack]
    refuted: Counter[Stack]
    links: Counter[Link]  # of the complete stacks, by samples
    novelties: dict[str, Novelty]  # of the rest, for each of DEPTHS

    @property
    def complete(self) -> float:
        return 1 - self.cut.total() / self.total

    @property
    def right(self) -> float:
        excess = max(each.excess for each in self.novelties.values())
        return self.complete - self.refuted.total() / self.total - excess


def judge(stacks: Counter[Stack], reference: Counter[Stack], code: Disassembly) -> Verdict:
    cut = Counter({stack: count for stack, count in stacks.items() if not is_complete(stack)})
    refuted: Counter[Stack] = Counter()
    links: Counter[Link] = Counter()
    for stack, count in (stacks - cut).items():
        for link in code.links(stack):
            links[link] += count
            if link is Link.REFUTED:
                refuted[stack] = count
    total, rest = stacks.total(), stacks - cut - refuted
    return Verdict(total, cut, refuted, links,
                   {name: novelty(rest, total, reference, depth) for name, depth in DEPTHS.items()})
