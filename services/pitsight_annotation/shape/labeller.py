"""A rock's true measures, from its mesh."""

from pitsight.items import SPLITS, Recording, SplitSize
from pitsight.settings import Settings
from pitsight.shape.rocks import LABEL, Rock, RockFiles
from pitsight.shape.solids import measure_mesh
from pitsight.store import Store
from pitsight_annotation.annotate import SiteSummary
from pitsight_annotation.splits import Share, SplitSettings, split_of_site


class RockSplits(SplitSettings):
    val: Share = 0.12
    test: Share = 0.08


class LabelSettings(Settings):
    splits: RockSplits = RockSplits()


def label_site(recording: Recording, rules: LabelSettings, site: int, store: Store, data: str) -> SiteSummary:
    source, target = RockFiles(store, recording.data), RockFiles(store, data)
    labels = {
        "split": split_of_site(site, rules.splits),
        "measures": measure_mesh(*source.mesh(site)),
    }
    rock = source.rock(site).model_copy(update=labels)
    store.copy(source.views_key(site), target.views_key(site))
    target.put_rock(site, rock)
    return summary_of(rock)


def summary_of(rock: Rock) -> SiteSummary:
    own = SplitSize(frames=len(rock.poses), objects={LABEL: 1})
    return SiteSummary(splits={split: own if split == rock.split else SplitSize() for split in SPLITS})
