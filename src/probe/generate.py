"""Makes the probe's wrappers and their tables: generate.py TABLE OUTPUT

The output's name says which part is wanted: wrappers.c, tables.c or hot.h.
"""

import sys
from pathlib import Path
from typing import Iterator, List, NamedTuple, Tuple

BUFFERS = {"buffer", "sbuf", "rbuf", "compared"}
UNREAD = {"_", "buffer", "text"}
FORMS = {"c", "i", "p", "cptr"}
WORD_COUNTS = (6, 10, 14)  # those that `pass_on` in call.h knows


class Function(NamedTuple):
    name: str
    kind: str
    shape: str
    options: List[str]
    roles: List[str]
    is_hot: bool = False

    @property
    def c_name(self) -> str:
        return f"MPI_{self.name}_c" if "large" in self.options else f"MPI_{self.name}"


class Wrapper(NamedTuple):
    name: str
    binding: str
    function: int
    words: int
    body: str


def forms(row: Function) -> Iterator[Function]:
    """The row's own function, and its non-blocking and persistent forms."""
    yield row
    if "i" in row.options:
        name = "I" + row.name.lower()
        if row.name.startswith("File_"):
            name = row.name.replace("File_", "File_i")
        roles = [role for role in row.roles if role != "status"]
        yield row._replace(name=name, roles=roles + ["request"])
    if "p" in row.options:
        yield row._replace(
            name=row.name + "_init",
            options=row.options + ["persistent"],
            roles=row.roles + ["_", "request"],
        )


def read_table(path: Path) -> List[Function]:
    functions = []
    kind = ""
    hot: List[str] = []
    for line in path.read_text().splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line.startswith("hot "):
            hot += line.split()[1:]
        elif line and not line.startswith("#"):
            head, roles = line.split(":")
            name, shape, *options = head.split()
            for form in forms(Function(name, kind, shape, options, roles.split())):
                functions.append(form._replace(is_hot=form.name in hot))
                if "c" in options:
                    functions.append(form._replace(options=form.options + ["large"]))
    return functions


def fortran_endings(function: Function) -> List[str]:
    has_buffer = not BUFFERS.isdisjoint(function.roles)
    modern = ["_f08", "_f08ts"] if has_buffer else ["_f08"]
    if "large" in function.options:
        return [ending + "_large_" for ending in modern]
    older = ["_", "_cptr_"] if "cptr" in function.options else ["_"]
    return older + [ending + "_" for ending in modern]


def wrappers_of(functions: List[Function]) -> Iterator[Wrapper]:
    for number, function in enumerate(functions):
        words = len(function.roles)
        body = f"probe_hot_{function.name}" if function.is_hot else "probe_call"
        if function.kind == "file" or function.shape in ("init", "session"):
            body = "probe_with_io"
        yield Wrapper(function.c_name, "C", number, words, body)
        yield Wrapper("P" + function.c_name, "PROFILING", number, words, body)
        # Fortran adds the error code, and the length of each string.
        words += 1 + function.roles.count("text")
        for ending in fortran_endings(function):
            name = f"mpi_{function.name.lower()}{ending}"
            yield Wrapper(name, "FORTRAN", number, words, "probe_fortran")


def padded(words: int) -> int:
    return next(count for count in WORD_COUNTS if count >= words)


def wrapper_source(number: int, wrapper: Wrapper) -> str:
    # All the argument registers are passed on, for MPI_Pcontrol's sake.
    names = [f"a{i}" for i in range(max(wrapper.words, WORD_COUNTS[0]))]
    head = f"int {wrapper.name}({', '.join('word ' + name for name in names)})"
    return f"""
static {head}
{{
    word words[{padded(wrapper.words)}] = {{{', '.join(names)}}};
    return {wrapper.body}({number}, words, (word)__builtin_return_address(0),
                      __builtin_frame_address(0));
}}
"""


def places(function: Function) -> Iterator[Tuple[str, int]]:
    for place, roles in enumerate(function.roles, 1):
        yield from ((role, place) for role in roles.split("+") if role not in UNREAD)


def function_source(function: Function) -> str:
    traits = [f"TRAIT_{option.upper()}" for option in function.options if option not in FORMS]
    roles = [f"[ROLE_{role.upper()}] = {place}" for role, place in places(function)]
    return (
        f"{{CALL_{function.kind.upper()}, SHAPE_{function.shape.upper()}, "
        f"{' | '.join(traits) or 0}, {padded(len(function.roles))}, "
        f"{{{', '.join(roles) or 0}}}, \"{function.c_name}\"}}"
    )


def hot_source(functions: List[Function]) -> str:
    return "".join(
        f"""
#define NUMBER_OF_{function.name} {number}
#define FUNCTION_OF_{function.name} {function_source(function)}
INTERNAL wrapper_body probe_hot_{function.name};
"""
        for number, function in enumerate(functions)
        if function.is_hot
    )


def wrappers_source(functions: List[Function]) -> str:
    wrappers = sorted(wrappers_of(functions))
    sources = [wrapper_source(*pair) for pair in enumerate(wrappers)]
    addresses = [f"    (mpi_function *)(void (*)(void)){w.name},\n" for w in wrappers]
    return f"""#include "probe/hot.h"
INTERNAL wrapper_body probe_with_io;
{''.join(sources)}
mpi_function *const wrapper_code[] = {{
{''.join(addresses)}}};
"""


def tables_source(functions: List[Function]) -> str:
    wrappers = sorted(wrappers_of(functions))
    entries = [f"    {function_source(function)},\n" for function in functions]
    rows = [
        f'    {{{w.function}, BINDING_{w.binding}, {padded(w.words)}, "{w.name}"}},\n'
        for w in wrappers
    ]
    return f"""
_Static_assert({len(functions)} <= MAX_FUNCTIONS, "too many functions");
_Static_assert({len(wrappers)} <= MAX_WRAPPERS, "too many wrappers");
_Static_assert({max(len(f.c_name) for f in functions)} < sizeof functions->name, "a long name");
_Static_assert({max(len(w.name) for w in wrappers)} < sizeof wrappers->name, "a long name");

const struct function functions[] = {{
{''.join(entries)}}};
const size_t function_count = {len(functions)};

const struct wrapper wrappers[] = {{
{''.join(rows)}}};
const size_t wrapper_count = {len(wrappers)};
"""


def main() -> None:
    table, output = map(Path, sys.argv[1:])
    parts = {"wrappers.c": wrappers_source, "tables.c": tables_source, "hot.h": hot_source}
    head = '/* Made by generate.py from functions.txt. */\n#include "probe/functions.h"\n'
    text = head + parts[output.name](read_table(table))
    if not output.exists() or output.read_text() != text:
        output.write_text(text)


if __name__ == "__main__":
    main()
