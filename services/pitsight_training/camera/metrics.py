"""Precision, recall and average precision of boxes in pictures, by COCO's rules."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pitsight.arrays import Floats, Ints, Mask, compiled
from pitsight.camera.dataset import Frame
from pitsight.camera.predictor import Found
from pitsight.items import Record

COCO_IOUS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
THRESHOLDS = np.linspace(0.01, 0.99, 99)
LOWEST_SCORE, MOST_BOXES_PER_CLASS = 0.001, 100
RESAMPLINGS, FEWEST_GROUPS = 300, 5
RIGHT, WRONG, IGNORED = 1, 0, -1


@dataclass(frozen=True)
class Objects:
    """Those that count. A box on any other is ignored."""

    size: tuple[float, float] = (0, np.inf)
    """The root of a box's area, were the picture's longer side 640."""
    least_visible: float = 0.0


ALL = Objects()
SIZES = {"small": Objects((0, 32)), "medium": Objects((32, 96)), "large": Objects((96, np.inf))}
HALF_VISIBLE = {"half visible or more": Objects(least_visible=0.5)}


@dataclass(frozen=True)
class Outcome:
    frame: Frame
    found: Found
    labels: list[str]
    """Of what was found."""

    @classmethod
    def of(cls, frame: Frame, found: Found, classes: list[str]) -> Self:
        return cls(frame, found, [classes[label] for label in found.labels])

    def judged(self, label: str, ious: Floats, which: Objects = ALL) -> "Judged":
        truths = np.flatnonzero([item.label == label for item in self.frame.objects])
        boxes = np.flatnonzero([own == label for own in self.labels])[:MOST_BOXES_PER_CLASS]
        true, found = self.frame.boxes()[truths], self.found.boxes[boxes]
        is_crowd = np.array([self.frame.objects[index].is_crowd for index in truths], bool)
        shares = [self.frame.objects[index].visible for index in truths]
        is_shown = np.array([share is None or share >= which.least_visible for share in shares], bool)
        counts = self._within(true, which.size) & ~is_crowd & is_shown
        partners = _match(overlaps(found, true, is_crowd), counts, is_crowd, ious)
        verdicts = np.where(np.append(counts, False)[partners], RIGHT, IGNORED)
        verdicts[(partners < 0) & self._within(found, which.size)] = WRONG
        return Judged(
            boxes, self.found.scores[boxes], verdicts, np.append(truths, -1)[partners[0]], truths[counts]
        )

    def _within(self, boxes: Floats, size: tuple[float, float]) -> Mask:
        roots = (
            np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))
            * 640
            / max(self.frame.width, self.frame.height)
        )
        return np.asarray((roots >= size[0]) & (roots < size[1]))


@dataclass(frozen=True)
class Judged:
    """One class in one frame."""

    boxes: Ints
    scores: Floats
    verdicts: Ints
    """(IoUs, boxes)"""
    partners: Ints
    """At the first IoU, each box's object, or −1."""
    objects: Ints
    """Those that count."""


def overlaps(found: Floats, true: Floats, is_crowd: Mask) -> Floats:
    """IoU (found, true). With a crowd, the share of the box that lies in it."""
    sides = np.minimum(found[:, None, 2:], true[:, 2:]) - np.maximum(found[:, None, :2], true[:, :2])
    shared, own = sides.clip(0).prod(axis=2), (found[:, 2:] - found[:, :2]).prod(axis=1)[:, None]
    ratios: Floats = shared / np.where(
        is_crowd, own, own + (true[:, 2:] - true[:, :2]).prod(axis=1) - shared
    ).clip(1e-12)
    return ratios


@compiled
def _match(ratios: Floats, counts: Mask, is_crowd: Mask, ious: Floats) -> Ints:
    """In turn, each box takes the free object that it overlaps most, and one that counts if it can."""
    partners = np.full((len(ious), len(ratios)), -1)
    for level in range(len(ious)):
        taken = np.zeros(len(counts), np.bool_)
        for box in range(len(ratios)):
            best = 0.0
            for truth in range(len(counts)):
                merit = ratios[box, truth] + counts[truth]
                if ratios[box, truth] >= ious[level] - 1e-9 and not taken[truth] and merit >= best:
                    best, partners[level, box] = merit, truth
            if best:
                taken[partners[level, box]] = not is_crowd[partners[level, box]]
    return partners


@dataclass(frozen=True)
class Curve:
    """One class's boxes in many frames, best first. The first IoU is the user's, and the rest are COCO's."""

    scores: Floats
    verdicts: Ints
    frames: Ints
    objects: Ints
    """In each frame."""

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], label: str, iou: float, which: Objects = ALL) -> Self:
        judged = [outcome.judged(label, np.append(iou, COCO_IOUS), which) for outcome in outcomes]
        scores = np.concatenate([one.scores for one in judged])
        order = np.argsort(-scores, kind="stable")
        frames = np.repeat(np.arange(len(judged)), [len(one.scores) for one in judged])
        verdicts = np.concatenate([one.verdicts for one in judged], axis=1)
        return cls(
            scores[order], verdicts[:, order], frames[order], np.array([len(one.objects) for one in judged])
        )

    def average_precision(self, level: int, repeats: Ints | None = None) -> float:
        """`repeats` says how often each frame counts."""
        repeats = np.ones(len(self.objects), int) if repeats is None else repeats
        right, wrong = (
            np.cumsum((self.verdicts[level] == kind) * repeats[self.frames]) for kind in (RIGHT, WRONG)
        )
        envelope = np.maximum.accumulate((right / np.maximum(right + wrong, 1))[::-1])[::-1]
        return float(
            np.append(envelope, 0)[np.searchsorted(right / max(self.objects @ repeats, 1), RECALLS)].mean()
        )

    def precision_recall(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """With no box at all, the precision is 0."""
        passed = np.searchsorted(-self.scores, -thresholds, "right")
        right, wrong = (np.append(0, np.cumsum(self.verdicts[0] == kind))[passed] for kind in (RIGHT, WRONG))
        return right / np.maximum(right + wrong, 1), right / max(self.objects.sum(), 1)

    def f1(self) -> Floats:
        """At each of THRESHOLDS."""
        precision, recall = self.precision_recall(THRESHOLDS)
        return 2 * precision * recall / np.maximum(precision + recall, 1e-9)


class Row(Record):
    """In per cent. For the class `all`, the mean over those that have objects."""

    label: str
    subset: str
    objects: int
    precision: float
    recall: float
    ap50: float
    ap50_95: float
    ap50_low: float | None = None
    ap50_high: float | None = None
    """Its 95 % interval, from drawing the groups of frames again."""


def curves(
    outcomes: Sequence[Outcome], classes: list[str], iou: float, which: Objects = ALL
) -> dict[str, Curve]:
    """Of the classes that have objects."""
    every = {label: Curve.of(outcomes, label, iou, which) for label in classes}
    return {label: curve for label, curve in every.items() if curve.objects.any()}


def operating_threshold(by_class: dict[str, Curve]) -> float:
    """Where the classes' mean F1, smoothed over five steps, is highest."""
    f1 = np.mean([curve.f1() for curve in by_class.values()], axis=0)
    return round(float(THRESHOLDS[np.convolve(f1, np.ones(5), "same").argmax()]), 2)


def table(outcomes: Sequence[Outcome], classes: list[str], iou: float, threshold: float) -> list[Row]:
    """All frames first; then by weather, time of day, size and visibility."""
    rows = _rows(
        curves(outcomes, classes, iou), "all", threshold, resampled([one.frame.group for one in outcomes])
    )
    conditions: tuple[Callable[[Frame], str], ...] = (lambda frame: frame.weather, lambda frame: frame.time)
    for condition in conditions:
        for value in sorted({condition(one.frame) for one in outcomes} - {""}):
            chosen = [one for one in outcomes if condition(one.frame) == value]
            rows += _rows(curves(chosen, classes, iou), value, threshold)
    knows_visible = all(item.visible is not None for one in outcomes for item in one.frame.objects)
    for name, which in (SIZES | (HALF_VISIBLE if knows_visible else {})).items():
        rows += _rows(curves(outcomes, classes, iou, which), name, threshold)
    return rows


def tallies(
    outcomes: Sequence[Outcome], classes: list[str], iou: float, threshold: float
) -> dict[str, tuple[int, int, int]]:
    """For each group, its right boxes, wrong boxes and objects."""
    totals: dict[str, tuple[int, int, int]] = {}
    for outcome, label in itertools.product(outcomes, classes):
        judged = outcome.judged(label, np.array([iou]))
        verdicts = judged.verdicts[0, judged.scores >= threshold].tolist()
        right, wrong, objects = totals.get(outcome.frame.group, (0, 0, 0))
        totals[outcome.frame.group] = (
            right + verdicts.count(RIGHT),
            wrong + verdicts.count(WRONG),
            objects + len(judged.objects),
        )
    return totals


def resampled(groups: Sequence[str]) -> list[Ints]:
    """For each draw of the groups, how often each frame is in it. None for too few groups."""
    names, group_of = np.unique(groups, return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLINGS)
    return list(draws[:, group_of]) if len(names) >= FEWEST_GROUPS else []


def _rows(by_class: dict[str, Curve], subset: str, threshold: float, draws: Sequence[Ints] = ()) -> list[Row]:
    figures, drawn = {}, {}
    for label, curve in by_class.items():
        precision, recall = curve.precision_recall(np.array([threshold]))
        precisions = [curve.average_precision(level) for level in range(1, len(COCO_IOUS) + 1)]
        figures[label] = np.array([precision[0], recall[0], precisions[0], np.mean(precisions)])
        drawn[label] = [
            curve.average_precision(1, draw) if curve.objects @ draw else np.nan for draw in draws
        ]

    def row(label: str, members: list[str]) -> Row:
        precision, recall, ap50, ap50_95 = (100 * np.mean([figures[one] for one in members], axis=0)).round(2)
        spread = np.mean([drawn[one] for one in members], axis=0)
        low, high = (100 * np.nanpercentile(spread, (2.5, 97.5))).round(2) if draws else (None, None)
        objects = sum(int(by_class[one].objects.sum()) for one in members)
        return Row(
            label=label,
            subset=subset,
            objects=objects,
            precision=precision,
            recall=recall,
            ap50=ap50,
            ap50_95=ap50_95,
            ap50_low=low,
            ap50_high=high,
        )

    return [row("all", list(by_class)), *(row(label, [label]) for label in by_class)] if by_class else []
