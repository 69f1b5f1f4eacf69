"""Clouds for a radio link: points on a lattice, in a fraction of the bytes, in any frame and order.

Each point's three lattice indices are interleaved into one Morton code. Sorted, neighbours' codes are
close, so only the gaps are sent. The points' order is not kept.

Layout: HEADER, then one Zstandard frame. That holds each gap's length in bits, a byte each, and then the
gaps without their leading one, packed from the lowest bit into little-endian 64-bit words.
"""

import struct

import numpy as np
import zstandard

from pitsight.arrays import Array, Floats, compiled
from pitsight.errors import InputError
from pitsight.lidar.cloud import LATTICE_M, MAX_SPAN_M, Cloud, lattice_index

VERSION = 1
HEADER = struct.Struct("<BQQ4d")
"""Version, points, dropped rows, the lowest x, y and z, and the lattice's step."""
AXIS_BITS = 21
DIGIT_BITS = 11


def fits(cloud: Cloud, step_m: float = LATTICE_M) -> bool:
    """At the default step, a cloud may span 41 km."""
    return bool(len(cloud.points) and (cloud.high - cloud.low < ((1 << AXIS_BITS) - 1) * step_m).all())


def encode(cloud: Cloud, step_m: float = LATTICE_M) -> bytes:
    """For a cloud that `fits`. At the default step, `decode` gives the very points of `cloud.snapped()`."""
    codes = _sorted(_interleaved(cloud.points, cloud.low, step_m))
    lengths, words = _packed_gaps(codes)
    writer = zstandard.ZstdCompressor(level=1, write_checksum=True).compressobj()
    parts = [HEADER.pack(VERSION, len(codes), cloud.dropped, *cloud.low, step_m)]
    for values in (lengths, words):
        # A block each: the lengths compress well, and the words not at all.
        parts += [writer.compress(values.data), writer.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)]
    return b"".join([*parts, writer.flush()])


def point_count(data: bytes) -> int:
    """How many points `decode` would give, known without expanding anything."""
    if len(data) < HEADER.size or data[0] != VERSION:
        raise InputError(f"The cloud is not in version {VERSION} of the compact encoding.")
    return int(HEADER.unpack_from(data)[1])


def decode(data: bytes) -> Cloud:
    """Check `point_count` first, as memory grows with it."""
    count, (_, _, dropped, *corner, step_m) = point_count(data), HEADER.unpack_from(data)
    damaged = InputError("The compact cloud is damaged or cut short; encode it again.")
    packed, most_bytes, low = data[HEADER.size :], 9 * count + 16, np.array(corner)
    try:
        # A size that the frame states would override the limit.
        if zstandard.frame_content_size(packed) > most_bytes:
            raise damaged
        body = zstandard.ZstdDecompressor().decompress(packed, max_output_size=most_bytes)
    except zstandard.ZstdError:
        raise damaged from None
    lengths = np.frombuffer(body[:count], np.uint8)
    words = (int(lengths.sum(dtype=np.int64)) - np.count_nonzero(lengths)) // 64 + 2
    sound = count and 0 < step_m <= 1 and (abs(low) < 5 * MAX_SPAN_M).all()
    if not sound or len(body) != count + 8 * words or lengths.max() > 3 * AXIS_BITS:
        raise damaged
    points, low, high = _points(lengths, np.frombuffer(body[count:], "<i8"), low, step_m)
    return Cloud(points, low, high, dropped, in_scan_order=False)


@compiled
def _spread(index: int) -> int:
    """Two zeros after each of the 21 bits."""
    index = (index | index << 32) & 0x1F00000000FFFF
    index = (index | index << 16) & 0x1F0000FF0000FF
    index = (index | index << 8) & 0x100F00F00F00F00F
    index = (index | index << 4) & 0x10C30C30C30C30C3
    return (index | index << 2) & 0x1249249249249249


@compiled
def _gathered(code: int) -> int:
    code &= 0x1249249249249249
    code = (code | code >> 2) & 0x10C30C30C30C30C3
    code = (code | code >> 4) & 0x100F00F00F00F00F
    code = (code | code >> 8) & 0x1F0000FF0000FF
    code = (code | code >> 16) & 0x1F00000000FFFF
    return (code | code >> 32) & 0x1FFFFF


@compiled
def _interleaved(points: Floats, low: Floats, step_m: float) -> Array:
    codes = np.empty(len(points), np.int64)
    for i in range(len(points)):
        x = _spread(lattice_index(points[i, 0] - low[0], step_m))
        y = _spread(lattice_index(points[i, 1] - low[1], step_m))
        codes[i] = x << 2 | y << 1 | _spread(lattice_index(points[i, 2] - low[2], step_m))
    return codes


@compiled
def _sorted(codes: Array) -> Array:
    """A radix sort, which takes a quarter of NumPy's time. It overwrites `codes`."""
    spare, highest, mask = np.empty_like(codes), codes.max(), (1 << DIGIT_BITS) - 1
    for shift in range(0, 3 * AXIS_BITS, DIGIT_BITS):
        if highest >> shift:
            slots = np.zeros(mask + 2, np.uint32)
            for code in codes:
                slots[np.uint32((code >> shift & mask) + 1)] += 1
            for digit in range(mask + 1):
                slots[digit + 1] += slots[digit]
            for code in codes:
                own = np.uint32(code >> shift & mask)
                spare[slots[own]] = code
                slots[own] += 1
            codes, spare = spare, codes
    return codes


@compiled
def _packed_gaps(codes: Array) -> tuple[Array, Array]:
    lengths, words = np.empty(len(codes), np.uint8), np.zeros(len(codes) + 2, np.int64)
    last = bit = 0
    for i in range(len(codes)):
        gap, last = codes[i] - last, codes[i]
        # A float's exponent gives the length, or one too many where the gap was rounded up.
        width = max(int(np.float64(gap).view(np.int64) >> 52) - 1023, 0)
        width -= width > 0 and gap >> width == 0
        lengths[i] = width + (gap > 0)
        rest = gap & ((1 << width) - 1)
        words[bit >> 6] |= rest << (bit & 63)
        words[(bit >> 6) + 1] = rest >> 1 >> (63 - (bit & 63))
        bit += width
    return lengths, words[: (bit >> 6) + 2]


@compiled
def _points(lengths: Array, words: Array, corner: Floats, step_m: float) -> tuple[Floats, Floats, Floats]:
    points, code, bit = np.empty((len(lengths), 3)), 0, 0
    x_low = y_low = z_low = np.inf
    x_high = y_high = z_high = -np.inf
    for i in range(len(lengths)):
        width, shift = max(lengths[i] - 1, 0), bit & 63
        rest = np.int64(np.uint64(words[bit >> 6]) >> np.uint64(shift))
        rest |= words[(bit >> 6) + 1] << 1 << (63 - shift)
        code += rest & ((1 << width) - 1) | (lengths[i] > 0) << width
        bit += width
        x = corner[0] + _gathered(code >> 2) * step_m
        y = corner[1] + _gathered(code >> 1) * step_m
        z = corner[2] + _gathered(code) * step_m
        points[i, 0], points[i, 1], points[i, 2] = x, y, z
        x_low, y_low, z_low = min(x_low, x), min(y_low, y), min(z_low, z)
        x_high, y_high, z_high = max(x_high, x), max(y_high, y), max(z_high, z)
    return points, np.array([x_low, y_low, z_low]), np.array([x_high, y_high, z_high])
