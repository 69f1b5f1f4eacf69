"""Boxes from a mask that colours classes and not instances.

Pieces of one colour are separate objects, unless an occluder, the frame's side or thinness explains the gap.
"""

import cv2
import numpy as np

from pitsight.arrays import Array, Ints, compiled
from pitsight.errors import InputError
from pitsight_annotation.camera.colours import Palette
from pitsight_annotation.camera.mask_runs import Runs, pieces_of, root_of, runs_of

MOST_PIECES = 4000
BACKDROP_SHARE = 0.15
"""An unlisted colour that fills this much of the frame, such as water or sky, is taken to be behind."""
LONGEST_OCCLUDER = 3.0
"""Times the length of the two pieces together."""
CUT_SHARE = 0.3
"""Of the smaller piece's breadth, the least that must end at the occluder."""
SIDE_GAP_SHARE = 0.2
"""Pieces at one side of the frame meet beyond it if their gap is at most this share of their span."""
SLIVER_SHARE, SLIVER_PX, SLIVER_REACH = 0.1, 3.0, 0.01
"""A piece this much smaller than another, this thin, and this near to its box, is one of its wires."""
SPECK_SHARE, SPECK_FILL = 0.01, 0.55
"""So is a piece this much smaller still that fills only so much of its own box, as rigging does."""
DASH_PX = 8
"""And so is any of this few pixels."""


def mask_boxes(mask: Array, palette: Palette) -> list[tuple[str, tuple[int, int, int, int]]]:
    """Each object's class, and its left, top, right and bottom. The last two are exclusive."""
    runs = runs_of(mask)
    entries = palette.entries(runs.colour)
    piece_of, pieces = pieces_of(runs, entries)
    if len(pieces) > MOST_PIECES:
        raise InputError(
            f"has over {MOST_PIECES:,} separate patches; a mask must be stored without loss, as PNG"
        )
    if len(set(pieces[:, 5].tolist())) < len(pieces):
        parents, reach = np.arange(len(pieces)), SLIVER_REACH * max(mask.shape)
        _join_nearby(parents, pieces, mask.shape[1], reach)
        _join_occluded(parents, mask, runs, entries, piece_of, pieces)
        # Again, as the dashes of a broken wire may have joined only each other.
        pieces = _joined(parents, pieces)
        _join_nearby(parents := np.arange(len(pieces)), pieces, mask.shape[1], reach)
        pieces = _joined(parents, pieces)
    return [
        (palette.labels[entry], (left, top, right, bottom))
        for left, top, right, bottom, _, entry in pieces.tolist()
    ]


@compiled
def _joined(parents: Ints, pieces: Ints) -> Ints:
    wholes = pieces.copy()
    for piece in range(len(pieces)):
        if parents[piece] != piece:
            whole, own = wholes[root_of(parents, piece)], pieces[piece]
            whole[:2], whole[2:4] = np.minimum(whole[:2], own[:2]), np.maximum(whole[2:4], own[2:4])
            whole[4] += own[4]
    roots: Ints = wholes[parents == np.arange(len(pieces))]
    return roots


@compiled
def _join_nearby(parents: Ints, pieces: Ints, width: int, reach: float) -> None:
    for small in range(len(pieces)):
        left, top, right, bottom, pixels, entry = pieces[small]
        is_thin, host, nearest = pixels <= SLIVER_PX * max(right - left, bottom - top), -1, reach
        is_sparse = pixels <= SPECK_FILL * (right - left) * (bottom - top)
        for large in range(len(pieces)):
            other = pieces[large]
            if large == small or other[5] != entry or other[4] < pixels:
                continue
            across, down = (
                max(other[0] - right, left - other[2], 0),
                max(other[1] - bottom, top - other[3], 0),
            )
            at_one_side = left == other[0] == 0 or right == other[2] == width
            if at_one_side and down <= SIDE_GAP_SHARE * (max(bottom, other[3]) - min(top, other[1])):
                parents[root_of(parents, small)] = root_of(parents, large)
            is_speck = pixels <= DASH_PX or (is_sparse and pixels <= SPECK_SHARE * other[4])
            if (is_speck or (is_thin and pixels <= SLIVER_SHARE * other[4])) and max(across, down) <= nearest:
                host, nearest = large, max(across, down)
        if host >= 0:
            parents[root_of(parents, small)] = root_of(parents, host)


def _join_occluded(
    parents: Ints, mask: Array, runs: Runs, entries: Ints, piece_of: Ints, pieces: Ints
) -> None:
    height, width = mask.shape[:2]
    colours, where = np.unique(runs.colour, return_inverse=True)
    backdrop = colours[np.bincount(where, runs.end - runs.start) > BACKDROP_SHARE * height * width]
    _join_across(parents, runs, entries, piece_of, pieces, backdrop, 0)
    shared = _shared_columns(parents, pieces, width)
    if len(shared):
        down = runs_of(cv2.transpose(mask[:, shared[0] : shared[-1] + 1]))
        pixels = down.start.astype(np.int64) * width + down.line + shared[0]
        own = np.searchsorted(runs.line.astype(np.int64) * width + runs.start, pixels, "right") - 1
        _join_across(parents, down, entries[own], piece_of[own], pieces, backdrop, 1)


@compiled
def _shared_columns(parents: Ints, pieces: Ints, width: int) -> Ints:
    """Those in which two objects of one colour lie above each other."""
    is_shared = np.zeros(width, np.bool_)
    for one in range(len(pieces)):
        for other in range(one):
            if pieces[one, 5] == pieces[other, 5] and root_of(parents, one) != root_of(parents, other):
                is_shared[max(pieces[one, 0], pieces[other, 0]) : min(pieces[one, 2], pieces[other, 2])] = (
                    True
                )
    return np.flatnonzero(is_shared)


@compiled
def _join_across(
    parents: Ints, runs: Runs, entries: Ints, piece_of: Ints, pieces: Ints, backdrop: Ints, axis: int
) -> None:
    """Join pieces that face each other along the runs' lines, mostly with only occluders between."""
    line, start, end, colour = runs
    facing, bridged, is_last_bridged = {0: 0}, {0: 0}, {0: False}
    latest = np.full(entries.max() + 1, -1)
    for run in np.flatnonzero(entries >= 0):
        before, latest[entries[run]] = latest[entries[run]], run
        if before < 0 or line[before] != line[run] or piece_of[before] == piece_of[run]:
            continue
        one, other = pieces[piece_of[before]], pieces[piece_of[run]]
        length = one[axis + 2] - one[axis] + other[axis + 2] - other[axis]
        is_hidden = start[run] - end[before] <= LONGEST_OCCLUDER * length
        ahead = colour[before - 1] if start[before] > 0 else -1
        beyond = colour[run + 1] if run + 1 < len(line) and line[run + 1] == line[run] else -2
        for gap in range(before + 1, run):
            # What also lies on the far side of either piece is behind it.
            is_behind = colour[gap] == ahead or colour[gap] == beyond
            if entries[gap] >= 0:  # Unless it reaches lower than both, as what is nearer does.
                is_behind &= pieces[piece_of[gap], 3] <= max(one[3], other[3])
            elif ahead != beyond:
                is_behind |= (backdrop == colour[gap]).any()
            is_hidden &= not is_behind
        pair = piece_of[before] * len(pieces) + piece_of[run]
        facing[pair], bridged[pair] = facing.get(pair, 0) + 1, bridged.get(pair, 0) + is_hidden
        is_last_bridged[pair] = is_hidden
    for pair, lines in bridged.items():
        first, second = divmod(pair, len(pieces))
        breadth = min(
            pieces[first, 3 - axis] - pieces[first, 1 - axis],
            pieces[second, 3 - axis] - pieces[second, 1 - axis],
        )
        # What ends above the lowest row that they share, as an island does, is behind them.
        if (axis or is_last_bridged[pair]) and lines and lines >= max(facing[pair] / 2, CUT_SHARE * breadth):
            parents[root_of(parents, first)] = root_of(parents, second)
