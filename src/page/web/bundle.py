"""Makes the page's template as C: bundle.py TEMPLATE MAIN_JS OUTPUT_C DEPFILE

Imports are followed from MAIN_JS. Each module becomes a function, and so keeps its own scope.
A module's style sheet is the .css file of its name, if there is one.
"""

import base64
import hashlib
import re
import sys
from pathlib import Path
from typing import Dict, List, Match, Tuple

IMPORT = re.compile(r'^(import|export) \{([^}]*)\} from "(\.[^"]+)";', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:const|class|function\*?) (\w+))", re.MULTILINE)
OTHER_FORM = re.compile(r"^(?:import|export)\b.*", re.MULTILINE)
# An HTML parser would end the element there, or fail to end it later.
ENDS_ELEMENT = re.compile(r"</script|</style|<!--", re.IGNORECASE)


class Bundle:
    """Modules in an order in which each follows those that it imports."""

    def __init__(self, main: Path) -> None:
        self.root = main.parent
        self.code: Dict[Path, str] = {}
        self.exports: Dict[Path, List[str]] = {}
        self.add(main, ())

    def key(self, path: Path) -> str:
        return f'bundled["{path.relative_to(self.root)}"]'

    def add(self, path: Path, importers: Tuple[Path, ...]) -> None:
        if path in importers:
            sys.exit(f"{path}: imports itself, through {importers[-1]}")
        if path in self.code:
            return
        exports = self.exports[path] = []

        def link(found: Match[str]) -> str:
            target = (path.parent / found[3]).resolve()
            self.add(target, (*importers, path))
            pairs = [item.split() for item in found[2].split(",") if item.strip()]
            for words in pairs:
                if words[0] not in self.exports[target]:
                    sys.exit(f"{path}: {found[3]} does not export {words[0]}")
                if found[1] == "export":
                    exports.append(words[-1])
            names = ", ".join(" ".join(words).replace(" as ", ": ") for words in pairs)
            return f"const {{ {names} }} = {self.key(target)};"

        text = IMPORT.sub(link, read(path))
        exports += [name for _, name in EXPORT.findall(text)]
        text = EXPORT.sub(r"\1", text)
        other = OTHER_FORM.search(text)
        if other:
            sys.exit(f"{path}: '{other[0]}': write 'import {{ a, b }} from \"./c.js\";', "
                     "and 'export' before const, class or function")
        names = ", ".join(exports)
        self.code[path] = f"{self.key(path)} = (() => {{\n{text}return {{ {names} }};\n}})();\n"

    def script(self) -> str:
        return '\n"use strict";\nconst bundled = {};\n' + "".join(self.code.values())

    def sheets(self) -> List[Path]:
        """That of the main module is first, so that the others can override it."""
        *others, main = [path.with_suffix(".css") for path in self.code]
        return [path for path in (main, *others) if path.exists()]


def read(path: Path) -> str:
    text = path.read_text(encoding="utf-8")
    found = ENDS_ELEMENT.search(text)
    if found:
        sys.exit(f"{path}: '{found[0]}' cannot be embedded in a page")
    return text


def digest(text: str) -> str:
    """As a Content-Security-Policy names the one script or style that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def c_array(name: str, text: str) -> str:
    """One literal for each line of the text."""
    def escape(byte: int) -> str:
        return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"

    lines = ("".join(map(escape, line)) for line in text.encode().splitlines(keepends=True))
    return f"const char {name}[] =\n" + "\n".join(f'"{line}"' for line in lines) + ";\n"


def main() -> None:
    template, entry, output, depfile = map(Path, sys.argv[1:])
    bundle = Bundle(entry.resolve())
    script = bundle.script()
    style = "\n" + "".join(map(read, bundle.sheets()))
    parts = {"SCRIPT": script, "SCRIPT_HASH": digest(script),
             "STYLE": style, "STYLE_HASH": digest(style)}
    before, after = (re.sub(r"@(\w+)@", lambda found: parts[str(found[1])], half)
                     for half in template.read_text(encoding="utf-8").split("@DATA@"))
    output.write_text(c_array("page_before_data", before) + c_array("page_after_data", after))

    # A folder changes when it gains a style sheet.
    inputs = [*bundle.code, *bundle.sheets(), *sorted({path.parent for path in bundle.code})]
    words = [str(path).replace(" ", "\\ ") for path in (output, *inputs)]
    depfile.write_text(f"{words[0]}: {' '.join(words[1:])}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
