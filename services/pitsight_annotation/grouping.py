"""Splits for a folder that lists none. Frames of one place stay together."""

import math
from itertools import pairwise

import numpy as np

from pitsight.arrays import Array
from pitsight.items import Split
from pitsight.lidar.recording import FEWEST_FRAMES_TO_SPLIT
from pitsight_annotation.splits import SplitSettings

REMEMBERED_PLACES = 3000
"""A frame is compared with the latest so many, which keeps the time linear."""
DOMINANT_SHARE, BLOCKS, GAP_SHARE = 0.6, 10, 0.15
"""A place with most of the frames is cut into blocks, with a gap between two splits."""


def deal(signatures: list[Array], same_place: float, shares: SplitSettings) -> list[tuple[int, Split | None]]:
    """For each frame, the first frame of its group and its split, or None for a gap between two splits.

    Frames are of one place if that share of their signatures agrees.
    """
    places, count = _places(signatures, same_place), len(signatures)
    largest = max(places, key=len)
    is_cut = len(largest) > max(DOMINANT_SHARE * count, FEWEST_FRAMES_TO_SPLIT)
    blocks: list[list[int]] = [block.tolist() for block in np.array_split(largest, BLOCKS)] if is_cut else []
    groups = [*blocks, *(place for place in places if not (is_cut and place is largest))]
    wanted = {split: share for split, share in shares.shares().items() if share > 0}
    held, dealt = dict.fromkeys(wanted, 0), dict[int, tuple[int, Split | None]]()
    for group in sorted(groups, key=len, reverse=True):
        split = min(wanted, key=lambda name: held[name] / wanted[name] if len(groups) >= 3 else 0)
        held[split] += len(group)
        dealt |= dict.fromkeys(group, (group[0], split))
    for before, block in pairwise(blocks):
        if dealt[before[-1]][1] != dealt[block[-1]][1]:
            dealt |= dict.fromkeys(block[: math.ceil(GAP_SHARE * len(block))], (block[0], None))
    return [dealt[index] for index in range(count)]


def _places(signatures: list[Array], same_place: float) -> list[list[int]]:
    """A frame joins the place whose latest frame it is most like, so a drive stays together."""
    latest, places = np.array(signatures), list[list[int]]()
    for index, own in enumerate(signatures):
        oldest = max(len(places) - REMEMBERED_PLACES, 0)
        likeness = (latest[oldest : len(places)] == own).mean(axis=1)
        if likeness.max(initial=0) < same_place:
            places.append([])
        place = oldest + int(likeness.argmax()) if places[-1] else len(places) - 1
        latest[place] = own
        places[place].append(index)
    return places
