"""What people call the folders of the two classes."""

import re

from pitsight.traverse.dataset import GO, NO_GO, Label

LABELS = {"go": GO, "free": GO, "nogo": NO_GO, "notgo": NO_GO, "blocked": NO_GO}


def label_named(folder: str) -> Label | None:
    """In any letter case, and with any separator."""
    return LABELS.get(_plain(folder))


def hints_at_no_go(folder: str) -> bool:
    """As no_go_hard does."""
    return _plain(folder).startswith(tuple(name for name, label in LABELS.items() if label == NO_GO))


def _plain(folder: str) -> str:
    return re.sub(r"[\s_-]", "", folder.lower())
