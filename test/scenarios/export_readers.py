"""Reads exports for the tests: through the formats' own tools, or by their published layout."""
import json
import re
import shutil
import struct
import tarfile
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

import pytest

# tools/check puts the packages of package.json beside its copy of the tests.
NODE_MODULES = Path(__file__).resolve().parents[2] / "node_modules"
VALIDATE = """
const [modules, file] = process.argv.slice(1);
const read = (path) => JSON.parse(require("fs").readFileSync(path, "utf8"));
const validator = new (require(modules + "/ajv"))();
const schema = read(modules + "/speedscope/dist/release/file-format-schema.json");
if (!validator.validate(schema, read(file))) throw new Error(validator.errorsText());
"""


def need(tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")


def by_function(stacks):
    """From amounts by call path to each function's own, and its total."""
    own, total = Counter(), Counter()
    for path, amount in stacks.items():
        own[path[-1]] += amount
        for function in set(path):
            total[function] += amount
    return own, total


def pprof(bench, path, *options):
    need("go")
    # Its cache is never filled, but it must have a name for one.
    return bench.run("go", "tool", "pprof", *options, path,
                     env={"GOCACHE": str(bench.folder / "go"), "HOME": str(bench.folder)}).stdout


def pprof_functions(bench, path, *options, unit="ns"):
    text = pprof(bench, path, "-top", "-nodefraction=0", f"-unit={unit}", *options)
    rows = re.findall(
        r"(?m)^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*?)(?: \(\S*inline\))?$", text)
    return (Counter({name: int(own) for own, _, name in rows}),
            Counter({name: int(total) for _, total, name in rows}))


def callgrind(bench, path, *options):
    need("callgrind_annotate")
    done = bench.run("callgrind_annotate", "--threshold=100", "--show-percs=no", *options, path)
    assert "malformed" not in done.stderr
    return done.stdout


def callgrind_functions(bench, path, event="Microseconds"):
    tables = Counter(), Counter()
    for table, inclusive in zip(tables, ("no", "yes")):
        text = callgrind(bench, path, "--auto=no", f"--inclusive={inclusive}", f"--show={event}",
                         f"--sort={event}")
        pattern = r"(?m)^ *([\d,]+) +[^:]*:(.*?)(?: \[(?:/.*|\?\?\?|.vdso.)\])?$"
        for cost, name in re.findall(pattern, text.split("file:function")[1]):
            cost = int(cost.replace(",", ""))
            # A function with lines in another file has a row for those too.
            table[name] = table[name] + cost if inclusive == "no" else max(table[name], cost)
        del table["[all]"]
    return tables


def check_speedscope_schema(bench, path):
    need("node")
    if not (NODE_MODULES / "speedscope").exists():
        pytest.skip("speedscope is not installed; run npm ci")
    bench.run("node", "-e", VALIDATE, NODE_MODULES, path)


def speedscope(path):
    """For each profile's name, its list of call paths and seconds."""
    document = json.loads(path.read_bytes())
    names = [frame["name"] for frame in document["shared"]["frames"]]
    threads = {}
    for profile in document["profiles"]:
        assert profile["unit"] == "nanoseconds"
        assert profile["endValue"] - profile["startValue"] == sum(profile["weights"])
        assert len(profile["samples"]) == len(profile["weights"])
        threads[profile["name"]] = [
            (tuple(names[i] for i in stack), weight / 1e9)
            for stack, weight in zip(profile["samples"], profile["weights"])]
    return threads


class TauProfile:
    """One file. Rows are (calls, own, total, groups), by names without their source positions."""

    def __init__(self, path):
        lines = path.read_text(encoding="utf-8").splitlines()
        count, self.metric = re.fullmatch(
            r"(\d+) templated_functions_MULTI_(\S+)", lines[0]).groups()
        heading, metadata = lines[1].split(" # ", 1)
        assert heading == "# Name Calls Subrs Excl Incl ProfileCalls"
        self.metadata = {attribute.findtext("name"): attribute.findtext("value")
                         for attribute in ElementTree.fromstring(metadata)}
        self.rows, end = {}, 2 + int(count)
        for line in lines[2:end]:
            name, calls, own, total, groups = re.fullmatch(
                r'"([^"]+)" ([1-9]\d*) \d+ ([\d.]+) ([\d.]+) 0 GROUP="([^"]+)"', line).groups()
            name = re.sub(r" \[\{.*?\} \{\d+,0\}\]", "", name)
            assert name not in self.rows
            assert (" => " in name) == ("TAU_CALLPATH" in groups)
            self.rows[name] = int(calls), float(own), float(total), groups.split(" | ")
        assert all(part in self.rows for name in self.rows for part in name.split(" => "))
        assert lines[end] == "0 aggregates"
        events = [line[1:].split('" ') for line in lines[end + 3:]]
        assert lines[end + 1:end + 2] == ([f"{len(events)} userevents"] if events else [])
        self.events = {name: [float(word) for word in rest.split()] for name, rest in events}


def tau(folder):
    """Profiles by node and thread."""
    found = {tuple(map(int, path.name.split(".")[1::2])): TauProfile(path)
             for path in folder.iterdir()}
    for node, thread in found:
        before = (node, thread - 1) if thread else (node - 1, 0)
        assert (node, thread) == (0, 0) or before in found
    return found


def tau_functions(folder):
    own, total = Counter(), Counter()
    for profile in tau(folder).values():
        for name, numbers in profile.rows.items():
            if " => " not in name and name != ".TAU application":
                own[name] += numbers[1]
                total[name] += numbers[2]
    return own, total


class Cube:
    """`values[metric][path, (host, rank, thread)]`, where a path lacks the root."""

    def __init__(self, path):
        with tarfile.open(path) as tar:
            files = {member.name: tar.extractfile(member).read() for member in tar}
        anchor = ElementTree.fromstring(files.pop("anchor.xml"))
        assert [part.tag for part in anchor][-4:] == ["doc", "metrics", "program", "system"]
        self.remarks = [attribute.get("value") for attribute in anchor.findall("attr")]
        for tag, key in (("metric", "id"), ("region", "id"), ("cnode", "id"), ("location", "Id"),
                         ("locationgroup", "Id"), ("systemtreenode", "Id")):
            ids = [int(element.get(key)) for element in anchor.iter(tag)]
            assert ids == list(range(len(ids))), tag

        regions = [region.findtext("name") for region in anchor.iter("region")]
        [root] = anchor.findall("program/cnode")
        paths = {root: ()}
        for node in anchor.iter("cnode"):
            paths.update((child, (*paths[node], regions[int(child.get("calleeId"))]))
                         for child in node)
        paths = [paths[node] for node in anchor.iter("cnode")]
        self.locations = [
            (host.findtext("name"), int(rank.findtext("rank")), int(thread.findtext("rank")))
            for host in anchor.findall("system/systemtreenode/systemtreenode")
            for rank in host.findall("locationgroup") for thread in rank.findall("location")]

        self.values, self.children = {}, {}
        for metric in anchor.iter("metric"):
            name, number = metric.findtext("uniq_name"), metric.get("id")
            self.children[name] = [child.text for child in metric.findall("metric/uniq_name")]
            self.values[name] = defaultdict(int)
            if f"{number}.index" in files:
                self.read_metric(metric, files.pop(f"{number}.index"), files.pop(f"{number}.data"),
                                 paths)
        assert not files

    def read_metric(self, metric, index, data, paths):
        assert metric.get("type") == "EXCLUSIVE"
        count = (len(index) - 22) // 4
        head = struct.unpack_from("<11sIHBI", index)
        assert head == (b"CUBEX.INDEX", 1, 0, 1, count) and data.startswith(b"CUBEX.DATA")
        nodes = struct.unpack(f"<{count}I", index[22:])
        assert list(nodes) == sorted(set(nodes))
        kind = {"DOUBLE": "d", "UINT64": "Q"}[metric.findtext("dtype")]
        cells = iter(struct.unpack(f"<{count * len(self.locations)}{kind}", data[10:]))
        for node in nodes:
            for location, value in zip(self.locations, cells):
                if value:
                    self.values[metric.findtext("uniq_name")][paths[node], location] = value

    def stacks(self, metric, rank=None, thread=None):
        sums = Counter()
        for (path, location), value in self.values[metric].items():
            if rank in (None, location[1]) and thread in (None, location[2]):
                sums[path] += value
        return sums
