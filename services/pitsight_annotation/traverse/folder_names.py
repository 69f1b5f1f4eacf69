"""What people call the folders of the two classes."""

import re

from pitsight.traverse.dataset import GO, NO_GO, Label

LABELS = {"go": GO, "free": GO, "nogo": NO_GO, "notgo": NO_GO, "blocked": NO_GO}


def label_named(folder: str) -> Label | None:
    """In any letter case, and with any separator."""
    return LABELS.get(re.sub(r"[\s_-]", "", folder.lower()))
