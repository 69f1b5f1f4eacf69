"""A colour mask as runs of equal pixels, of which it has few, and the connected pieces that they form."""

from typing import NamedTuple

import numpy as np

from pitsight.arrays import Array, Ints, compiled

BLOCK = 64


class Runs(NamedTuple):
    """In reading order. They cover every pixel."""

    line: Ints
    start: Ints
    end: Ints
    colour: Ints
    """0xRRGGBB"""


def runs_of(mask: Array) -> Runs:
    """`mask` is (H, W, 3)."""
    return Runs(*_runs(np.ascontiguousarray(mask).reshape(len(mask), -1)).T.copy())


@compiled
def _runs(lines: Array) -> Ints:
    width = lines.shape[1] // 3
    runs, count = np.empty((len(lines) * width, 4), np.int32), 0
    for y in range(len(lines)):
        line, start = lines[y], 0
        for block in range(1, width + 1, BLOCK):
            # Most blocks hold no change, which this finds out many bytes at a time.
            changes = np.uint8(block + BLOCK > width)
            if not changes:
                for i in range(3 * BLOCK):
                    changes |= line[np.uint64(3 * block + i)] ^ line[np.uint64(3 * block + i - 3)]
            for x in range(block, min(block + BLOCK, width + 1) if changes else block):
                at = 3 * x
                if (
                    x == width
                    or line[at] != line[at - 3]
                    or line[at + 1] != line[at - 2]
                    or line[at + 2] != line[at - 1]
                ):
                    runs[count, 0], runs[count, 1], runs[count, 2] = y, start, x
                    runs[count, 3] = np.int32(line[at - 3]) << 16 | np.int32(line[at - 2]) << 8 | line[at - 1]
                    start, count = x, count + 1
    return runs[:count]


@compiled
def root_of(parents: Ints, member: int) -> int:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@compiled
def pieces_of(runs: Runs, entries: Ints) -> tuple[Ints, Ints]:
    """Each run's piece, or −1; and each piece's left, top, right, bottom, pixels and palette entry."""
    line, start, end, _ = runs
    parents, above = np.arange(len(line)), 0
    for run in range(len(line)):
        if entries[run] < 0:
            continue
        if run and line[run - 1] == line[run] and entries[run - 1] == entries[run]:
            parents[root_of(parents, run)] = root_of(parents, run - 1)
        while line[above] < line[run] - 1 or (line[above] < line[run] and end[above] < start[run]):
            above += 1
        other = above
        while line[other] < line[run] and start[other] <= end[run]:
            if entries[other] == entries[run]:
                parents[root_of(parents, run)] = root_of(parents, other)
            other += 1
    piece_of, numbers = np.full(len(line), -1), np.full(len(line), -1)
    pieces, count = np.empty((len(line), 6), np.int64), 0
    for run in range(len(line)):
        if entries[run] < 0:
            continue
        root = root_of(parents, run)
        if numbers[root] < 0:
            numbers[root], count = count, count + 1
            pieces[numbers[root]] = np.array([start[run], line[run], end[run], 0, 0, entries[run]])
        own = pieces[numbers[root]]
        own[0], own[2], own[3] = min(own[0], start[run]), max(own[2], end[run]), line[run] + 1
        own[4] += end[run] - start[run]
        piece_of[run] = numbers[root]
    return piece_of, pieces[:count]
