"""A reader of the MPI events and samples in a trace file, written from docs/format.md."""
import struct
import zlib
from types import SimpleNamespace as Record

CUT, COMPLETE, LIMITED, STOPPED = range(4)
SEND, RECEIVE, BARRIER, N_BY_N, LOOSE, SPREAD_ROOT, SPREAD_LEAF = range(1, 8)


class Bytes:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

    def number(self):
        value = shift = 0
        while True:
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                return value

    def numbers(self, count):
        return [self.number() for _ in range(count)]

    def signed(self):
        value = self.number()
        return value >> 1 ^ -(value & 1)

    def take(self, size):
        self.at += size
        return self.data[self.at - size:self.at]

    def string(self):
        return self.take(self.data.index(0, self.at) + 1 - self.at)[:-1].decode()

    def items(self):
        return range(self.number())


def chunks(data):
    assert data[:12] == b"RANKTRAC\1\0\0\0"
    at = 12
    while at + 16 <= len(data):
        tag, _, size = struct.unpack_from("<4sII", data, at)
        end = at + 12 + size
        if data[end:end + 4] != struct.pack("<I", zlib.crc32(data[at:end])):
            return
        yield tag.decode().lower(), Bytes(data[at + 12:end])
        at = end + 4


class Trace:
    """Times are ticks. An operation's `started` and `ended` are calls, or None."""

    def __init__(self, path):
        self.size = path.stat().st_size
        self.ending, self.reason = CUT, ""
        self.functions, self.threads, self.streams, self.beacons = [], [], [], []
        self.calls, self.operations, self.ends, self.samples = [], [], [], []
        batch = []
        for tag, payload in chunks(path.read_bytes()):
            batch.append((tag, payload))
            while tag in ("mark", "stop") and batch:
                name, chunk = batch.pop(0)
                getattr(self, "read_" + name)(chunk)
        for stream, tail in self.tails:
            self.read_records(stream, Bytes(tail))
        named = {stream.name: stream for stream in self.streams}
        for end in self.ends:
            operation = named[end.stream].operations[end.number - 1]
            operation.ended, operation.is_cancelled = end.ended, end.outcome == 1
            vars(operation).update(end.found)

    def seconds(self, ticks):
        (first, first_ns, _), (last, last_ns, _) = self.beacons[0], self.beacons[-1]
        return ticks * (last_ns - first_ns) / (last - first) / 1e9

    def read_head(self, chunk):
        self.rank = chunk.number()
        self.beacons.append(chunk.numbers(3))
        self.host, self.filter = chunk.string(), chunk.string()

    def read_name(self, chunk):
        for _ in chunk.items():
            chunk.string(), chunk.string()
        for _ in "frames", "nodes":
            chunk.numbers(2 * chunk.number())
        for _ in chunk.items():
            self.functions.append(chunk.string())
            chunk.numbers(2)

    def read_strm(self, chunk):
        self.threads += [chunk.numbers(2) for _ in chunk.items()]
        for _ in chunk.items():
            self.streams.append(Record(
                tid=self.threads[chunk.number()][1], name=chunk.number(), sites=[], clock=0,
                sequence=0, value=0, slots={}, communicators={}, operations=[], waiting=[]))
        for _ in chunk.items():
            self.streams[chunk.number()].sites.append(self.functions[chunk.number()])

    def read_evts(self, chunk):
        stream, is_cut = self.streams[chunk.number()], chunk.number()
        try:
            self.read_records(stream, chunk)
        except IndexError:
            assert is_cut and not chunk

    def read_mark(self, chunk):
        chunk.numbers(5)
        self.beacons.append(chunk.numbers(3))
        self.until, flags, self.world_rank, self.world_size = chunk.numbers(4)
        self.is_unmatched, self.is_paused = bool(flags & 1), bool(flags & 2)
        self.tails = [(self.streams[chunk.number()], chunk.take(chunk.number()))
                      for _ in chunk.items()]

    def read_stop(self, chunk):
        self.ending, self.reason = chunk.number(), chunk.string()

    def settle(self, stream, call):
        for record, fields in stream.waiting:
            vars(record).update(dict.fromkeys(fields, call))
        stream.waiting = []

    def add_call(self, stream, site, entered, length):
        stream.clock = entered + length
        stream.last = Record(function=stream.sites[site], tid=stream.tid, entered=entered,
                             left=stream.clock, repeats=1)
        self.calls.append(stream.last)
        self.settle(stream, stream.last)

    def add_start(self, stream, shape):
        operation = Record(**shape, started=None, ended=None, is_cancelled=False)
        if operation.part > RECEIVE:
            operation.sequence = stream.sequence = (stream.sequence + 1) % 2**32
        stream.operations.append(operation)
        self.operations.append(operation)
        stream.waiting.append((operation, ["started"] + ["ended"] * operation.blocks))

    def add_end(self, stream, name, number, outcome):
        shape = stream.slots[outcome - 2] if outcome > 1 else {}
        found = {key: shape[key] for key in shape.keys() & {"peer", "tag", "received"}}
        self.ends.append(Record(stream=name, number=number, outcome=outcome, found=found,
                                ended=None))
        stream.waiting.append((self.ends[-1], ["ended"]))

    def read_records(self, stream, data):
        while data:
            head = data.number()
            if head % 2 == 0:
                self.add_call(stream, head // 2, stream.clock + data.number(), data.number())
            elif head % 4 == 1:
                self.add_start(stream, stream.slots[head // 4])
            elif head % 8 == 3:
                self.add_end(stream, stream.name, len(stream.operations) - head // 8, data.number())
            else:
                self.read_other(stream, head // 8, data)

    def read_other(self, stream, kind, data):
        if kind == 0:
            slot, part, key = data.numbers(3)
            stream.slots[slot] = dict(
                part=part // 2, blocks=part % 2, communicator=stream.communicators.get(key),
                peer=data.signed(), tag=data.signed(), sent=data.number(), received=data.number())
        elif kind == 1:
            key, id, size, rank, _ = data.numbers(5)
            stream.communicators[key] = Record(id=id, size=size, rank=rank)
        elif kind == 2:
            stream.sequence = data.number() - 1
        elif kind == 3:
            self.add_end(stream, *data.numbers(3))
        elif kind == 4:
            more, ticks = data.numbers(2)
            stream.last.repeats += more
            stream.last.left = stream.clock = stream.clock + ticks
        elif kind == 5:
            self.settle(stream, None)
        elif kind == 6:
            site, entered, length = data.numbers(3)
            if entered >= stream.clock:
                self.add_call(stream, site, entered, length)
        elif kind == 7:
            stream.clock += data.signed()
            data.number()
            stream.value += data.signed()
            self.samples.append(Record(tid=stream.tid, time=stream.clock, metric=stream.value % 16,
                                       seconds=stream.value // 16 / 1e6))
        else:
            stream.clock += 0 if kind == 8 else data.signed()
            data.numbers({8: 2, 9: 3, 10: 2}[kind])


def read_traces(folder):
    """By rank, of the one launch there."""
    return {trace.rank: trace for trace in map(Trace, folder.glob("*/rank-*.trace"))}
