"""Taking some of many."""

from collections.abc import Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def spread(items: Sequence[_Item], most: int) -> list[_Item]:
    """Evenly, and in their order."""
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]
