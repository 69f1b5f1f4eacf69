"""Scoring generated views against true ones, beside two trivial baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import cv2
import numpy as np

from pitsight.arrays import Floats
from pitsight.items import Record
from pitsight.jobs import JobContext
from pitsight.shape.cameras import Camera
from pitsight.shape.predictor import ShapePredictor
from pitsight.shape.rocks import Sample
from pitsight.shape.shots import SIZE, Shot
from pitsight_training.shape.likeness import Distances, psnr_and_ssim

METHODS = ("model", "copy the input", "mean image")
CHANGES = {"up to 30°": (-1, 30), "30 to 60°": (30, 60), "60 to 90°": (60, 90), "over 90°": (90, 181)}
NEAR, ALL = "up to 30°", "all"
FAR_TARGETS, MEAN_PICTURES, MOST_LPIPS_SOURCES = 2, 1000, 100


class ViewRow(Record):
    view_change: str
    method: str
    pairs: int
    psnr: float
    ssim: float
    lpips: float | None
    rock_psnr: float
    rock_ssim: float
    rock_lpips: float | None


@dataclass(frozen=True)
class Pair:
    rock: str
    change_deg: float
    is_at_random: bool
    """If not, it was chosen for being near, and does not count towards all pairs."""
    pictures: Floats
    """The input, the generated view and the true one, in half precision."""
    scores: list[dict[str, float]]
    """For each of the methods."""


def generated(predictor: ShapePredictor, source: Shot, cameras: Sequence[Camera]) -> list[Floats]:
    """At the size at which views are scored."""
    return [
        cv2.resize(picture, (SIZE, SIZE), interpolation=cv2.INTER_AREA)
        for picture in predictor.generate(source, cameras)
    ]


def scored_pairs(
    predictor: ShapePredictor, rocks: Sequence[Sample], sources: int, lpips: Distances | None, job: JobContext
) -> list[Pair]:
    """Each source gets two targets at random, and one within 30°. The rocks alone decide which."""
    rocks = [rock for rock in rocks if len(rock.frame.poses) > 1][:sources]
    if not rocks:
        return []
    rng, views = np.random.default_rng(0), [rock.views() for rock in rocks]
    every = [view for own in views for view in own]
    some = rng.permutation(len(every))[:MEAN_PICTURES]
    mean = sum(
        (every[n].shot().resized(SIZE).on_white() for n in some), np.zeros(1, np.float32)
    ) / np.float32(len(some))
    orders, pairs = [rng.permutation(len(own)) for own in views], []
    for number in range(sources):
        turn, index = divmod(number, len(rocks))
        if turn >= len(views[index]):
            continue
        source = views[index][orders[index][turn]]
        others = [views[index][n] for n in rng.permutation(len(views[index])) if n != orders[index][turn]]
        changes = np.degrees([source.camera.angle_to(other.camera) for other in others])
        near = [n for n in np.flatnonzero(changes <= CHANGES[NEAR][1]) if n >= FAR_TARGETS][:1]
        chosen = [*range(min(FAR_TARGETS, len(others))), *near]
        given = source.shot()
        copy = given.resized(SIZE).on_white()
        for n, made in zip(
            chosen, generated(predictor, given, [others[n].camera for n in chosen]), strict=True
        ):
            target = others[n].shot().resized(SIZE)
            true, is_rock, guesses = (
                target.on_white(),
                target.pixels[..., 3] > 127,
                np.stack([made, copy, mean]),
            )
            scores = [psnr_and_ssim(guess, true, is_rock) for guess in guesses]
            if lpips and number < MOST_LPIPS_SOURCES and n != 1:
                for own, local in zip(scores, lpips(guesses, true), strict=True):
                    own |= {"lpips": float(local.mean()), "rock_lpips": float(local[is_rock].mean())}
            pictures = np.stack([copy, made, true]).astype(np.float16)
            pairs.append(
                Pair(rocks[index].frame.group, float(changes[n]), bool(n < FAR_TARGETS), pictures, scores)
            )
        job.report((number + 1) / sources, f"generating views from picture {number + 1}")
    return pairs


def table_of(pairs: Sequence[Pair]) -> list[ViewRow]:
    groups = {
        name: [pair for pair in pairs if low < pair.change_deg <= high]
        for name, (low, high) in CHANGES.items()
    }
    rows = []
    for change, own in {**groups, ALL: [pair for pair in pairs if pair.is_at_random]}.items():
        for index, method in enumerate(METHODS if own else ()):
            known = {
                key: [pair.scores[index][key] for pair in own if key in pair.scores[index]]
                for key in list(ViewRow.model_fields)[3:]
            }
            means = {key: round(fmean(values), 3) if values else None for key, values in known.items()}
            rows.append(
                ViewRow.model_validate({"view_change": change, "method": method, "pairs": len(own), **means})
            )
    return rows
