"""Labels for a robot's pictures, from its speed just after each."""

from pitsight.items import Recording
from pitsight.parts import put_frames
from pitsight.store import Store
from pitsight.traverse.dataset import Frame
from pitsight.traverse.packs import pack_key
from pitsight.traverse.recording import DriveFiles
from pitsight_annotation.annotate import SiteSummary
from pitsight_annotation.splits import SplitSettings, split_of_site, split_sizes
from pitsight_annotation.traverse.outcomes import OutcomeSettings, outcomes

WHY_FEWER = "the robot turned, reversed or stood by choice after the others, or its odometry was missing."
GAP_S = 3.0
"""Left out where a run passes from one split to another."""


class LabelSettings(OutcomeSettings):
    splits: SplitSettings = SplitSettings()


def label_site(recording: Recording, rules: LabelSettings, site: int, store: Store, data: str) -> SiteSummary:
    driven = DriveFiles(store, recording.data).site(site)
    split = split_of_site(driven.group_number, rules.splits)
    needs_gap = driven.follows_on and split != split_of_site(driven.group_number - 1, rules.splits)
    pictures = [
        (run, time, outcome)
        for run in driven.runs
        for time, outcome in zip(run.picture_times_s, outcomes(run, rules), strict=True)
    ]
    frames = [
        Frame(
            id=f"{run.name}-{round(1000 * time):07d}",
            picture=index,
            group=driven.group,
            split=split,
            label=outcome.label,
            reach_m=round(run.cruise_mps * rules.horizon_s, 2),
            stop_m=outcome.stop_m,
        )
        for index, (run, time, outcome) in enumerate(pictures)
        if outcome and not (needs_gap and time < run.picture_times_s[0] + GAP_S)
    ]
    store.copy(pack_key(recording.data, site), pack_key(data, site))
    put_frames(store, data, site, frames)
    return SiteSummary(splits=split_sizes(frames))
