"""The default recipe, and the one that starts a new network for it."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import mannwhitneyu

from pitsight.catalog import DEFAULT_TRAVERSE_MODELS
from pitsight.inputs import read_input
from pitsight.items import Model
from pitsight.jobs import JobContext
from pitsight.models import load_networks
from pitsight.traverse.dataset import Sample
from pitsight.traverse.predictor import NETWORK
from pitsight_training import mobilenet
from pitsight_training.loop import fit
from pitsight_training.model_files import read_weights
from pitsight_training.schedule import Progress
from pitsight_training.traverse import readout
from pitsight_training.traverse.album import Album
from pitsight_training.traverse.choosing import thinned
from pitsight_training.traverse.lessons import MOST_TUNING_FRAMES, Learned, Lessons
from pitsight_training.traverse.patch_network import BLOCKS, PatchNetwork
from pitsight_training.traverse.patch_tuning import CellLearner
from pitsight_training.traverse.settings import PatchTraining

MOST_ADAPTING_FRAMES, MOST_KNOWN_FRAMES, TRIAL_FRAMES = 2500, 500, 150
"""Of each class."""


def best_starter(frames: Sequence[Sample], job: JobContext) -> Model:
    """The one that, as it is, most often ranks a NO GO picture above a GO one."""
    album = Album.of(thinned(frames, TRIAL_FRAMES, TRIAL_FRAMES), job)

    def skill(model: Model) -> float:
        network = load_networks(job.catalog, model)[NETWORK]
        blocked = np.array([network(picture[None])[0, 0] for picture in album.pictures])
        return float(mannwhitneyu(blocked[album.is_blocked], blocked[~album.is_blocked]).statistic)

    return max(map(job.catalog.model, DEFAULT_TRAVERSE_MODELS), key=skill)


def learn(lessons: Lessons, settings: PatchTraining, base: Model | None, job: JobContext) -> Learned:
    network, progress, seen = PatchNetwork(), Progress(), set(base.lineage.groups if base else ())
    if base:
        network.load_state_dict(read_weights(job.catalog.files_store(base), base))
    else:
        given = read_input(job.store, settings.weights) if settings.weights else None
        network.cells.trunk.load_state_dict(mobilenet.imagenet_weights(mobilenet.first_blocks(BLOCKS), given))
    if settings.tunes:
        taught = lessons.for_tuning()
        album = Album.of(thinned(taught, MOST_TUNING_FRAMES, MOST_TUNING_FRAMES), job)
        progress = fit(CellLearner(network.cells, album, settings), settings, job, span=(0, 0.95))
        seen |= {sample.frame.group for sample in taught}
    unseen, known = lessons.parted(seen, job)
    checked = thinned(unseen, MOST_ADAPTING_FRAMES, MOST_ADAPTING_FRAMES)
    album = Album.of([*checked, *thinned(known, MOST_KNOWN_FRAMES, MOST_KNOWN_FRAMES)], job)
    held_out = readout.adapt(network, album, job).first(len(checked))
    progress.step = progress.step or readout.STEPS
    return Learned(network, progress, held_out)
