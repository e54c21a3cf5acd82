"""What readelf and objdump say about x86-64 code. Nothing here comes from rankprof."""
import bisect
import re
import subprocess
import tempfile
from functools import cache, cached_property
from typing import NamedTuple

LONGEST_ENTRY_CODE = 0x60


class Function(NamedTuple):
    """The range of an entry in .eh_frame."""
    start: int
    end: int
    outermost: bool = False  # it declares that it has no caller
    signal_frame: bool = False


class Instruction(NamedTuple):
    address: int
    operation: str
    target: int | None  # of a direct call or jump
    slot: int | None  # where an indirect one reads its target, if that place is fixed


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, capture_output=True,
                          encoding="utf-8", errors="replace").stdout


class Module:
    """An ELF file. Addresses are its virtual addresses."""

    def __init__(self, path: str) -> None:
        self.path = path
        headers = self._readelf("--file-header", "--segments")
        self.entry = int(re.findall(r"Entry point address: +(\w+)", headers)[0], 16)
        self.segments = [(int(offset, 16), int(address, 16), int(size, 16))
                         for offset, address, size
                         in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", headers)]

    def _readelf(self, *options: str) -> str:
        return output_of("readelf", "--wide", *options, self.path)

    def address_of(self, offset: int) -> int:
        return next((offset - start + address for start, address, size in self.segments
                     if start <= offset < start + size), offset)

    @cached_property
    def _functions(self) -> list[Function]:
        common: dict[str, str] = {}
        functions = []
        text = self._readelf("--debug-dump=frames", "--debug-dump=no-follow-links")
        for entry in text.split("\n\n"):
            if cie := re.match(r"\s*(\w+) \w+ \w+ CIE", entry):
                common[cie[1]] = entry
            elif fde := re.search(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)", entry):
                rules = common[fde[1]] + entry
                functions.append(Function(int(fde[2], 16), int(fde[3], 16),
                                          "DW_CFA_undefined: r16" in rules, '"zRS"' in rules))
        return sorted(functions)

    def function_at(self, address: int) -> Function | None:
        index = bisect.bisect(self._functions, address, key=lambda function: function.start) - 1
        if index >= 0 and address < self._functions[index].end:
            return self._functions[index]
        # The dynamic loader's entry code has no unwind information.
        if self.entry and 0 <= address - self.entry < LONGEST_ENTRY_CODE:
            return Function(self.entry, self.entry + LONGEST_ENTRY_CODE, outermost=True)
        return None

    @cached_property
    def imports(self) -> dict[int, str]:
        """The symbol that the loader puts in each slot."""
        pattern = r"^(\w+) +\w+ R_X86_64_(?:JUMP_SLOT|GLOB_DAT) +\S+ +([^@\s]+)"
        return {int(slot, 16): name
                for slot, name in re.findall(pattern, self._readelf("--relocs"), re.M)}

    @cached_property
    def exports(self) -> dict[str, list[int | None]]:
        """A symbol's addresses, one a version. None is an IFUNC, chosen at run time."""
        found: dict[str, list[int | None]] = {}
        pattern = r"^ *\d+: (\w+) +\w+ (I?FUNC) +\w+ +\w+ +\d+ ([^@\s]+)"
        # The probe puts its wrappers, which have MPI's names, in the place of MPI's exports.
        table = "--syms" if "librankprof-" in self.path else "--dyn-syms"
        for value, kind, name in re.findall(pattern, self._readelf(table), re.M):
            found.setdefault(name, []).append(int(value, 16) if kind == "FUNC" else None)
        return found

    @cache
    def disassemble(self, start: int, end: int) -> list[Instruction]:
        offset = next(start - address + offset for offset, address, size in self.segments
                      if address <= start < address + size)
        # Given the whole file, objdump would read all of it each time.
        with open(self.path, "rb") as file, tempfile.NamedTemporaryFile(buffering=0) as piece:
            file.seek(offset)
            piece.write(file.read(end - start))
            text = output_of("objdump", "-Dz", "-b", "binary", "-m", "i386:x86-64",
                             "--no-show-raw-insn", f"--adjust-vma={start}", piece.name)
        pattern = (r"^ *([0-9a-f]+):\t(?:(?:bnd|notrack|addr32|data16|rex\.W|cs) +)*(\S+)"
                   r"(?: +0x(\w+)$| +\*\S+ +# 0x(\w+)$)?")
        return [Instruction(int(address, 16), operation, int(target, 16) if target else None,
                            int(slot, 16) if slot else None)
                for address, operation, target, slot in re.findall(pattern, text, re.M)]


@cache
def module_at(path: str) -> Module | None:
    """None for what is no readable ELF file, such as generated code."""
    try:
        return Module(path)
    except subprocess.CalledProcessError:
        return None
