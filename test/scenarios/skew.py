"""Moves the ranks of a recorded launch to other hosts, whose clocks are off. See docs/format.md.

The events keep their ticks. Only the readings of the host's clocks beside them change, and with
those the times that the ticks stand for.
"""
import struct
import zlib
from typing import NamedTuple

RANK_HEADER, TRACE_HEADER = 68, 12
INFO_NUMBERS, INFO_START = 12, 2


class Host(NamedTuple):
    suffix: str  # for the name that it had
    skew: float  # seconds
    drift: float


def take_numbers(data, count):
    numbers, at = [], 0
    for _ in range(count):
        end = next(i for i in range(at, len(data)) if data[i] < 128) + 1
        numbers.append(sum((byte & 127) << 7 * i for i, byte in enumerate(data[at:end])))
        at = end
    return numbers, data[at:]


def put_numbers(numbers):
    out = bytearray()
    for number in numbers:
        while number > 127:
            out.append(number & 127 | 128)
            number >>= 7
        out.append(number)
    return bytes(out)


def with_host(data, host):
    return data.replace(b"\0", host.suffix.encode() + b"\0", 1)


def sealed(data):
    return data + struct.pack("<I", zlib.crc32(data))


def move_rank_file(path, host):
    """A finished one has one snapshot, which starts with INFO."""
    data = path.read_bytes()
    tag, flags, _, size = struct.unpack_from("<4sIII", data, RANK_HEADER)
    assert tag == b"INFO"
    body = RANK_HEADER + 16
    numbers, rest = take_numbers(zlib.decompress(data[body:body + size]), INFO_NUMBERS)
    numbers[INFO_START] += round(host.skew * 1e9)
    info = put_numbers(numbers) + with_host(rest, host)
    packed = zlib.compress(info)
    snapshot = (sealed(struct.pack("<4sIII", tag, flags, len(info), len(packed)) + packed)
                + data[body + size + 4:])
    slot = sealed(struct.pack("<QQQ", 1, RANK_HEADER, len(snapshot)))
    path.write_bytes(data[:12] + slot + bytes(len(slot)) + snapshot)


def move_trace(path, host):
    data = path.read_bytes()
    chunks, at, start = [data[:TRACE_HEADER]], TRACE_HEADER, None
    while at < len(data):
        tag, flags, size = struct.unpack_from("<4sII", data, at)
        payload = data[at + 12:at + 12 + size]
        at += size + 16
        if tag in (b"HEAD", b"MARK"):
            # A beacon follows the rank, or the five counts.
            numbers, rest = take_numbers(payload, 4 if tag == b"HEAD" else 8)
            start = start or numbers[-2]
            gained = round((numbers[-2] - start) * host.drift)
            numbers[-2] += gained
            numbers[-1] += gained + round(host.skew * 1e9)
            payload = put_numbers(numbers) + (with_host(rest, host) if tag == b"HEAD" else rest)
        chunks.append(sealed(struct.pack("<4sII", tag, flags, len(payload)) + payload))
    path.write_bytes(b"".join(chunks))


def move_ranks(profile, hosts):
    """`hosts` has one for each rank of the folder's one launch."""
    for rank, host in enumerate(hosts):
        [path] = profile.glob(f"*/rank-{rank:05}.prof")
        move_rank_file(path, host)
        move_trace(path.with_suffix(".trace"), host)
