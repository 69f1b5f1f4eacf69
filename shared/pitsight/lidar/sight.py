"""Refusing an answer for which nothing could be looked at. The gateway uses this without Numba."""

from collections.abc import Sequence
from typing import Any

from pitsight.errors import BlindError


def require_sight(searched: Sequence[Any]) -> None:
    """Takes `Search` records or messages."""
    if not any(search.classes for search in searched):
        first = searched[0]
        where = (
            "in the heights ({:g} to {:g} m) and the window".format(*first.z_range_m)
            if first.z_range_m
            else f"in the {first.reach_m:g} m around the origin"
        )
        raise BlindError(
            f"No point lies {where} that {first.model} can see; give the cloud in the sensor's frame."
        )
