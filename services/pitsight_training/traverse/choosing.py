"""Taking some of many frames."""

from collections.abc import Sequence
from typing import TypeVar

from pitsight.traverse.dataset import Sample

_Item = TypeVar("_Item")


def spread(items: Sequence[_Item], most: int) -> list[_Item]:
    """Evenly, and in their order."""
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]


def thinned(frames: Sequence[Sample], most_go: int, most_no_go: int) -> list[Sample]:
    places = [[at for at, one in enumerate(frames) if one.is_blocked == blocked] for blocked in (False, True)]
    return [frames[at] for at in sorted(spread(places[0], most_go) + spread(places[1], most_no_go))]
