"""Taking some of many."""

from collections.abc import Sequence


def spread[Item](items: Sequence[Item], most: int) -> list[Item]:
    """Evenly, and in their order."""
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]
