"""What strace sees of a program's files: the independent witness of the tests of --io."""
import re
import shutil
from collections import Counter, defaultdict

import pytest

READS = {"read", "readv", "pread64", "preadv", "preadv2"}
WRITES = {"write", "writev", "pwrite64", "pwritev", "pwritev2"}
COPIES = {"sendfile": ("write", "read"), "copy_file_range": ("read", "write")}
SYNCS = {"fsync", "fdatasync"}
KEYS = ("bytes_read", "bytes_written", "reads", "writes", "syncs")


def strace():
    """A prefix that leaves a file for each thread, with every byte of a path in hex."""
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    calls = ",".join(READS | WRITES | SYNCS | set(COPIES))
    return ["strace", "-ff", "-y", "-xx", "-s0", "-qq", "-o", "strace", "-e", f"trace={calls}"]


def traced(folder):
    """The KEYS of each file below the folder, by its path from there."""
    files = defaultdict(Counter)
    for log in folder.glob("strace.*"):
        for name, arguments, result in re.findall(r"^(\w+)\((.*)\) += (-?\d+)", log.read_text(),
                                                  re.MULTILINE):
            kinds = COPIES.get(name) or [
                "read" if name in READS else "write" if name in WRITES else "sync"]
            for kind, digits in zip(kinds, re.findall(r"\d+<([\\x0-9a-f]+)", arguments)):
                path = bytes.fromhex(digits.replace("\\x", "")).decode(errors="replace")
                counts = files[path.removesuffix(" (deleted)")]
                counts[kind + "s"] += 1
                counts["bytes_read" if kind == "read" else "bytes_written"] += max(int(result), 0)
    return below(folder, files)


def reported(folder, report):
    """The same from --io."""
    return below(folder, {r["path"]: r for r in report["rows"] if r["calls"] or r["syncs"]})


def below(folder, files):
    prefix = f"{folder.resolve()}/"
    return {path.removeprefix(prefix): {key: counts[key] for key in KEYS}
            for path, counts in files.items() if path.startswith(prefix)}
