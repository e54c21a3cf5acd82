#!/usr/bin/python3
"""Measures the page of the prof-report on PATH: its size, and the time to write it and to use it.

It needs chromium, Node and `npm ci`. docs/benchmarks.md has the method. Exit status: 0 if every
target is met, 1 if one is missed, 2 if the benchmark could not be run.
"""
import argparse
import json
import os
import shutil
import sys
from pathlib import Path
from statistics import median

from binutils import output_of
from runs import ROOT, Table, command_path, conclude
from scale import ask, make_crowd, ranks_of

MOST_BYTES, MOST_SECONDS = 5e6, 2
BROWSERS = 3


def show_page(table: Table, name: str, profile: Path, page: Path) -> None:
    cost = ask(profile, ["--html", str(page)])
    size = page.stat().st_size
    table.heading(name, cost.text.decode().split("): ", 1)[1].strip())
    table.row("Size, MB", f"{size / 1e6:.2f}", "", f"under {MOST_BYTES / 1e6:.0f}",
              size < MOST_BYTES)
    table.row("Writing it, s; peak MB", f"{cost.seconds:.1f}", f"{cost.rss_bytes / 1e6:.0f}")

    runs = [json.loads(output_of("node", ROOT / "bench/page.js", command_path("chromium"), page))
            for _ in range(BROWSERS)]
    loads = [run["load"] for run in runs]
    table.row("Until interactive, s; least to most", f"{median(loads):.2f}",
              f"{min(loads):.2f} to {max(loads):.2f}", f"at most {MOST_SECONDS}",
              median(loads) <= MOST_SECONDS)
    for key, what in ("panes", "The slowest pane to open"), ("ranges", "The slowest to refilter"):
        seconds, pane = max((median(run[key][pane] for run in runs), pane) for pane in runs[0][key])
        table.row(f"{what}, s", f"{seconds:.2f}", pane)


def measure(options: argparse.Namespace, scratch: Path) -> list[str]:
    for command in "prof-report", "node", "chromium":
        command_path(command)
    os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
    table = Table()
    for path in [Path(path).resolve() for path in options.profiles]:
        if options.ranks:
            real = ranks_of(path)
            crowd = make_crowd(path, max(options.ranks // real, 1) * real, scratch)
            show_page(table, path.parent.name, crowd, scratch / "page.html")
            shutil.rmtree(crowd)
        else:
            show_page(table, path.name, path, scratch / "page.html")
    return table.missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profiles", nargs="+", type=Path, metavar="PROFILE")
    parser.add_argument("--ranks", type=int, metavar="N",
                        help="first make up a launch of N ranks from each, as scale.py does; "
                        "each must then be one launch's folder")
    options = parser.parse_args()
    return conclude(lambda scratch: measure(options, scratch))


if __name__ == "__main__":
    sys.exit(main())
