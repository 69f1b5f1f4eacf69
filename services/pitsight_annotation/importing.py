"""What importing a labelled folder takes, for any task."""

from collections.abc import Sequence

from pitsight.errors import InputError
from pitsight.items import Label
from pitsight.settings import Settings
from pitsight_annotation.splits import SplitSettings

FRAMES_PER_FILE = 200


class FolderSettings(Settings):
    rename: dict[str, Label] = {}
    splits: SplitSettings = SplitSettings()
    """For a folder that lists none."""

    def require_renamable(self, classes: Sequence[str]) -> None:
        if unknown := sorted(self.rename.keys() - set(classes)):
            raise InputError(f"There is no class '{unknown[0]}' to rename; there are {', '.join(classes)}.")
