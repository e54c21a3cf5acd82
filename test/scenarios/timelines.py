"""Reads exported timelines into one shape, and checks their structure on the way.

OTF2 goes through otf2-print. Perfetto's reader cannot be installed, so its files are decoded here.
"""
import re
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from types import SimpleNamespace


@dataclass
class Timeline:
    threads: set = field(default_factory=set)  # (rank, thread)
    spans: list = field(default_factory=list)  # MPI calls and OpenMP constructs
    messages: list = field(default_factory=list)  # those with both ends
    sampled: Counter = field(default_factory=Counter)  # microseconds by innermost function
    samples: int = 0
    memory: dict = field(default_factory=lambda: defaultdict(list))  # bytes by rank
    times: list = field(default_factory=list)
    early_ends: set = field(default_factory=set)  # ranks
    stderr: str = ""  # of the export
    # Only OTF2 has these.
    definitions: str = ""
    events: Counter = field(default_factory=Counter)
    collectives: list = field(default_factory=list)
    teams: Counter = field(default_factory=Counter)  # entries by members
    sampled_lines: Counter = field(default_factory=Counter)

    def calls(self):
        counts = Counter()
        for span in self.spans:
            counts[span.name] += span.calls
        return counts

    def seconds(self, name):
        return sum(span.left - span.entered for span in self.spans if span.name == name) / 1e9


def number(label, text, default=None):
    found = re.search(label + r"(\d+)", text)
    return int(found[1]) if found else default


def attribute(name, text, default=None):
    return number(rf'"{name}" <\d+>; \w+; ', text, default)


class Otf2Reader:
    def __init__(self, definitions):
        self.line = Timeline(definitions=definitions)
        self.rows = defaultdict(dict)
        for kind, index, text in re.findall(r"^([A-Z_]+) +(\d+)  (.*)", definitions, re.M):
            self.rows[kind][int(index)] = text
        self.locations = {index: (number('Group: "MPI Rank ', text), number("hread ", text, 0))
                          for index, text in self.rows["LOCATION"].items()}
        self.line.threads = set(self.locations.values())
        self.open, self.requests = defaultdict(list), defaultdict(set)
        self.sent, self.received = defaultdict(list), defaultdict(list)
        self.before = defaultdict(list)

    def stack(self, context):
        """(context, function, file:line), outermost first."""
        if context is None:
            return []
        text = self.rows["CALLING_CONTEXT"][context]
        name = re.match(r'Region: "(.*?)" <\d+>', text)[1]
        place = re.search(r'location: "(.*?)" <\d+>', text)
        parent = number("Parent: .*<", text)
        return [*self.stack(parent), (context, name, place and place[1])]

    def rank_of(self, label, text):
        """The world's rank for one in a communicator, as otf2-print resolves it."""
        location = number(label + r': \d+ \("[^"]*" <', text)
        return None if location is None else self.locations[location][0]

    def members(self, communicator):
        group = self.rows["GROUP"][number(r'Group: "" <', self.rows["COMM"][communicator])]
        return tuple(self.locations[int(at)] for at in re.findall(r"<(\d+)>\)", group))

    def context_event(self, kind, location, time, text):
        stack = self.stack(number(r"Calling Context: .*?<", text))
        spans = [span for span in self.open[location] if hasattr(span, "stack")]
        assert not spans or stack[:len(spans[-1].stack)] == spans[-1].stack
        if kind == "LEAVE":
            span = self.open[location].pop()
            assert span.stack == stack
            span.left = time
            self.before[location] = stack[:-1]
            return
        kept = len(stack) + 1 - number("Unwind Distance: ", text)
        assert [frame[1] for frame in self.before[location][:kept]] == [
            frame[1] for frame in stack[:kept]]
        self.before[location] = stack
        if kind == "SAMPLE":
            self.line.samples += "timer" in text
            self.line.sampled[stack[-1][1]] += attribute("sampled_us", text)
            self.line.sampled_lines[stack[-1][2]] += 1
            return
        rank, thread = self.locations[location]
        span = SimpleNamespace(
            rank=rank, thread=thread, name=stack[-1][1], entered=time, stack=stack,
            site=stack[-2][2] if len(stack) > 1 else None,
            calls=attribute("calls", text, 1), clipped=bool(attribute("clipped", text)))
        self.open[location].append(span)
        self.line.spans.append(span)

    def mpi_event(self, kind, location, time, text):
        assert self.open[location][-1].name.startswith("MPI_")
        rank, request = self.locations[location][0], number("Request: ", text)
        communicator = number('Communicator: "[^"]*" <', text)
        if kind in ("MPI_ISEND", "MPI_IRECV_REQUEST", "NON_BLOCKING_COLLECTIVE_REQUEST"):
            self.requests[location].add(request)
        elif request is not None:
            self.requests[location].remove(request)
        key, end = (communicator, number("Tag: ", text)), (time, number("Length: ", text))
        if "Receiver" in text:
            self.sent[rank, self.rank_of("Receiver", text), key].append(end)
        elif "Sender" in text:
            self.received[self.rank_of("Sender", text), rank, key].append(end)
        elif "Operation" in text:
            self.line.collectives.append(SimpleNamespace(
                rank=rank, name=re.search(r"Operation: (\w+)", text)[1],
                root=self.rank_of("Root", text), communicator=communicator,
                sent=number("Sent: ", text), received=number("Received: ", text)))

    def event(self, kind, location, time, text):
        self.line.events[kind] += 1
        self.line.times.append(time)
        if kind.startswith("CALLING_CONTEXT_"):
            self.context_event(kind.removeprefix("CALLING_CONTEXT_"), location, time, text)
        elif kind.startswith(("MPI_", "NON_BLOCKING_")):
            self.mpi_event(kind, location, time, text)
        elif kind in ("THREAD_FORK", "THREAD_TEAM_BEGIN"):
            self.open[location].append(kind)
            if kind == "THREAD_TEAM_BEGIN":
                members = self.members(number('Team: "[^"]*" <', text))
                assert self.locations[location] in members
                self.line.teams[members] += 1
        elif kind in ("THREAD_JOIN", "THREAD_TEAM_END"):
            assert self.open[location].pop() == (
                "THREAD_FORK" if kind == "THREAD_JOIN" else "THREAD_TEAM_BEGIN")
        elif kind == "METRIC":
            self.line.memory[self.locations[location][0]].append(number("UINT64; ", text))
        else:
            assert kind == "MEASUREMENT_ON_OFF"
            self.line.early_ends.add(self.locations[location][0])

    def conclude(self):
        assert not any(self.open.values()) and not any(self.requests.values())
        assert self.sent.keys() == self.received.keys()
        for (sender, receiver, key), sends in self.sent.items():
            for send, receipt in zip(sends, self.received[sender, receiver, key], strict=True):
                assert send[0] <= receipt[0] and send[1] == receipt[1]
                self.line.messages.append((sender, receiver, key[1], send[1]))
        orders = defaultdict(lambda: defaultdict(list))
        for part in self.line.collectives:
            orders[part.communicator][part.rank].append((part.name, part.root))
        for communicator, by_rank in orders.items():
            assert set(by_rank) == {rank for rank, _ in self.members(communicator)}
            assert len({tuple(order) for order in by_rank.values()}) == 1
        start = number("Global Offset: ", self.line.definitions)
        end = start + number("Length: ", self.line.definitions)
        assert all(start <= time <= end for time in self.line.times)
        assert len(self.line.times) == sum(
            number("# Events: ", text) for text in self.rows["LOCATION"].values())
        return self.line


def read_otf2(bench, folder):
    def printed(*options):
        done = bench.run("otf2-print", "-Werror", *options, f"{folder}/traces.otf2")
        assert not done.stderr and "INVALID" not in done.stdout
        return done.stdout

    printed("--silent")
    reader = Otf2Reader(printed("-G"))
    for kind, location, time, text in re.findall(
            r"^([A-Z_]+) +(\d+) +(\d+) *(.*(?:\n +.*)*)", printed(), re.M):
        reader.event(kind, int(location), int(time), text)
    return reader.conclude()


def decode(data):
    """A protocol buffer's values by field number."""
    fields, at = defaultdict(list), 0

    def varint():
        nonlocal at
        value = shift = 0
        while True:
            at += 1
            value |= (data[at - 1] & 127) << shift
            shift += 7
            if data[at - 1] < 128:
                return value

    while at < len(data):
        key = varint()
        if key & 7 == 0:
            fields[key >> 3].append(varint())
            continue
        assert key & 7 in (1, 2)
        size = 8 if key & 7 == 1 else varint()
        assert at + size <= len(data)
        fields[key >> 3].append(data[at:at + size])
        at += size
    return fields


def packets(data):
    for packet in map(decode, decode(data)[1]):
        yield from packets(zlib.decompress(packet[50][0])) if packet[50] else [packet]


class PerfettoReader:
    """The numbers are those of perfetto_trace.proto."""

    def __init__(self):
        self.line = Timeline()
        self.interned = defaultdict(dict)
        self.ranks, self.tracks, self.tids = {}, {}, set()
        self.open, self.latest = defaultdict(list), Counter()
        self.flows = defaultdict(dict)

    def track(self, track):
        [uuid] = track[1]
        assert uuid not in self.tracks
        if track[3]:
            process = decode(track[3][0])
            assert process[1][0] not in self.ranks
            self.ranks[process[1][0]] = number("rank ", process[6][0].decode())
            self.tracks[uuid] = self.ranks[process[1][0]], None
        elif track[4]:
            thread = decode(track[4][0])
            assert thread[2][0] not in self.tids
            self.tids.add(thread[2][0])
            self.tracks[uuid] = self.ranks[thread[1][0]], number("thread ", thread[5][0].decode())
            self.line.threads.add(self.tracks[uuid])
        elif uuid:
            assert track[8]
            self.tracks[uuid] = self.tracks[track[5][0]]

    def text(self, table, iid):
        return self.interned[table][iid][2][0].decode()

    def begin(self, event, time, arguments):
        rank, thread = self.tracks[event[11][0]]
        source = self.interned[4][event[34][0]] if event[34] else None
        span = SimpleNamespace(
            rank=rank, thread=thread, name=self.text(2, event[10][0]), entered=time, inner_us=0,
            category=self.text(1, event[3][0]), arguments=arguments,
            site=source and source[4] and f"{source[2][0].decode()}:{source[4][0]}",
            calls=arguments.get("calls", 1), clipped="clipped" in arguments)
        if span.category != "sample":
            self.line.spans.append(span)
        return span

    def event(self, event, time):
        [uuid], [kind] = event[11], event[9]
        rank, spans = self.tracks[uuid][0], self.open[uuid]
        assert time >= self.latest[uuid]
        self.latest[uuid] = time
        self.line.times.append(time)
        arguments = {self.text(3, pair[1][0]): pair[4][0] for pair in map(decode, event[4])}
        if kind == 1:
            spans.append(self.begin(event, time, arguments))
            assert len(spans) < 255
        elif kind == 2:
            span = spans.pop()
            span.left = time
            if span.category == "sample":
                self.line.sampled[span.name] += arguments["sampled_us"] - span.inner_us
                if spans:
                    spans[-1].inner_us += arguments["sampled_us"]
                else:
                    self.line.samples += arguments["samples"]
        elif kind == 4:
            self.line.memory[rank].append(event[30][0])
        elif self.text(1, event[3][0]) == "trace":
            self.line.early_ends.add(rank)
        else:
            assert spans[-1].name.startswith("MPI_")
            for flow in event[47] + event[48]:
                assert self.text(2, event[10][0]) not in self.flows[flow]
                self.flows[flow][self.text(2, event[10][0])] = SimpleNamespace(
                    rank=rank, time=time, **arguments)

    def conclude(self):
        assert not any(self.open.values())
        for ends in self.flows.values():
            send, receipt = ends["send"], ends["receive"]
            assert send.time <= receipt.time and send.bytes == receipt.bytes
            assert (send.peer, receipt.peer) == (receipt.rank, send.rank)
            self.line.messages.append((send.rank, receipt.rank, send.tag, send.bytes))
        self.line.sampled = +self.line.sampled
        return self.line


def read_perfetto(bench, path):
    reader = PerfettoReader()
    for packet in packets((bench.folder / path).read_bytes()):
        for table, entries in decode(b"".join(packet[12])).items():
            for entry in map(decode, entries):
                assert entry[1][0] not in reader.interned[table]
                reader.interned[table][entry[1][0]] = entry
        for track in packet[60]:
            reader.track(decode(track))
        for event in packet[11]:
            reader.event(decode(event), packet[8][0])
    return reader.conclude()


READERS = {"otf2": read_otf2, "perfetto": read_perfetto}
