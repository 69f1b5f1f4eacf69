"""Taking some of many frames."""

from collections.abc import Sequence

from pitsight.traverse.dataset import Sample
from pitsight_training.thinning import spread


def thinned(frames: Sequence[Sample], most_go: int, most_no_go: int) -> list[Sample]:
    places = [[at for at, one in enumerate(frames) if one.is_blocked == blocked] for blocked in (False, True)]
    return [frames[at] for at in sorted(spread(places[0], most_go) + spread(places[1], most_no_go))]
