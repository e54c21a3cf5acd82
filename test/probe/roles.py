"""Holds the probe's table against an MPI's own prototypes: roles.py TABLE PACKAGE COMPILER..."""

import re
import subprocess
import sys
from pathlib import Path

import generate

# For each role, the types that its argument can have, and words that its name must have one of.
COUNT = "int|MPI_Count"
ROLES = {
    "buffer": (r"void\*", ""),
    "text": (r"char\*+", ""),
    "sbuf": (r"void\*", "send"),
    "rbuf": (r"void\*", "recv"),
    "compared": (r"void\*", "compare"),
    "scount": (COUNT, "^count|sendcount|origin_count"),
    "rcount": (COUNT, "^count|recvcount|origin_count|result_count"),
    "scounts": (rf"({COUNT})\*", "sendcounts"),
    "rcounts": (rf"({COUNT})\*", "recvcounts"),
    "stype": ("MPI_Datatype", "^datatype|^type|sendtype|origin_d"),
    "rtype": ("MPI_Datatype", "^datatype|^type|recvtype|origin_d|result_d"),
    "stypes": (r"MPI_Datatype\*", "send"),
    "rtypes": (r"MPI_Datatype\*", "recv"),
    "partitions": ("int", "partitions"),
    "dest": ("int", "dest|target_rank"),
    "source": ("int", "source|dest"),  # MPICH calls that of MPI_Precv_init "dest"
    "stag": ("int", "^tag|sendtag"),
    "rtag": ("int", "^tag|recvtag"),
    "matched": (r"MPI_Message\*", ""),
    "root": ("int", "root"),
    "op": ("MPI_Op", ""),
    "comm": ("MPI_Comm", "^(?!peer|bridge)"),
    "win": ("MPI_Win", ""),
    "file": ("MPI_File", ""),
    "newcomm": (r"MPI_Comm\*", ""),
    "newwin": (r"MPI_Win\*", ""),
    "newfile": (r"MPI_File\*", ""),
    "oldcomm": (r"MPI_Comm\*", ""),
    "oldwin": (r"MPI_Win\*", ""),
    "oldfile": (r"MPI_File\*", ""),
    "length": ("int", "count"),
    "request": (r"MPI_Request\*", ""),
    "peeked": ("MPI_Request", ""),
    "status": (r"MPI_Status\*", ""),
    "flag": (r"int\*", "flag"),
    "index": (r"int\*", "ind"),
    "outcount": (r"int\*", "outcount"),
    "level": ("int", "level"),
}


def prototypes(package, compiler):
    flags = subprocess.check_output(["pkg-config", "--cflags", package], text=True).split()
    header = subprocess.check_output(
        [*compiler, *flags, "-E", "-P", "-xc", "-"], input="#include <mpi.h>", text=True
    )
    found = {}
    for name, arguments in re.findall(r"\bint\s+(MPI_\w+)\s*\(([^)]*)\)", header):
        found[name] = []
        for argument in arguments.split(","):
            words = [word for word in re.findall(r"\w+", argument) if word != "const"]
            if len(words) > 1:
                stars = "*" * (argument.count("*") + argument.count("["))
                found[name].append((words[0] + stars, words[1]))
    return found


def faults(function, arguments):
    if len(arguments) != len(function.roles):
        yield f"{len(function.roles)} roles for {len(arguments)} arguments"
        return
    is_large = "large" in function.options
    for roles, (kind, name) in zip(function.roles, arguments):
        if re.fullmatch("float|double", kind):
            yield f"{name} does not travel in an integer register"
        if roles == "_" and re.fullmatch(r"char\*{1,2}", kind):
            yield f"{name} has a hidden length in Fortran"
        for role in set(roles.split("+")) - {"_"}:
            kinds, names = ROLES[role]
            if not re.fullmatch(kinds, kind) or not re.search(names, name):
                yield f"{kind} {name} is no {role}"
            is_wide = is_large or "partitions" in function.roles
            if re.fullmatch("[sr]counts?", role) and kind.startswith("MPI_Count") != is_wide:
                yield f"{name} has another width"


def main():
    table, package, *compiler = sys.argv[1:]
    declared = prototypes(package, compiler)
    functions = {function.c_name: function for function in generate.read_table(Path(table))}
    shared = sorted(functions.keys() & declared.keys())
    found = [
        f"{name}: {text}" for name in shared for text in faults(functions[name], declared[name])
    ]
    for name, arguments in declared.items():
        is_missing = name not in functions
        if is_missing and name.endswith("_c") and name[:-2] in functions:
            found.append(f"{name}: only its ordinary form is in the table")
        # A handle that is made or freed unseen could leave a stale entry in the probe's tables.
        if is_missing and not re.match("MPI_(Grequest_start|Comm_get_parent)", name) and any(
            re.fullmatch(r"MPI_(Request|Comm|Win|File)\*", kind) for kind, _ in arguments
        ):
            found.append(f"{name}: makes or frees a handle, and is not in the table")
    if len(shared) < 180:  # MPI 3.1 has 186 of them
        found.append(f"only {len(shared)} functions were found in mpi.h")
    print("\n".join(found) or f"{len(shared)} of {len(functions)} functions agree with mpi.h")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
