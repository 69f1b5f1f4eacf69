"""Matching boxes to objects, and average precision by class and difficulty."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pitsight.arrays import Floats, Ints, Mask
from pitsight.geometry.boxes import iou_matrix
from pitsight.geometry.transforms import wrap_angle
from pitsight.items import Record
from pitsight.lidar.answers import Found
from pitsight.lidar.dataset import DIFFICULTIES, Frame

RECALL_POSITIONS = 40
UNMATCHED = -1
LEVELS = (*DIFFICULTIES, "all")
SEEN_IOU = 0.25
"""An object under a box that overlaps it this much has been noticed, however loosely."""

Overlap = Literal["bev", "3d", "seen"]


def match(iou: Floats, scores: Floats, min_iou: float) -> Ints:
    """For each detection (a row), its object (a column) or UNMATCHED. Higher scores choose first."""
    matches, free = np.full(len(scores), UNMATCHED), iou.copy()
    for row in np.argsort(-scores, kind="stable"):
        # The allowance lets identical boxes match at a threshold of 1, despite rounding.
        if free.shape[1] and free[row].max() >= min_iou - 1e-9:
            matches[row] = free[row].argmax()
            free[:, matches[row]] = -1
    return matches


@dataclass(frozen=True)
class Curve:
    """The detections that count at one level, best first."""

    scores: Floats
    correct: Mask
    objects: int

    @classmethod
    def of(cls, scores: Floats, correct: Mask, objects: int) -> "Curve":
        order = np.argsort(-scores, kind="stable")
        return cls(scores[order], correct[order], objects)

    def precision(self) -> Floats:
        """With each detection's score as the threshold. Equal scores pass or fail together."""
        passed = np.searchsorted(-self.scores, -self.scores, side="right")
        precision: Floats = np.cumsum(self.correct)[passed - 1] / passed
        return precision

    def recall(self) -> Floats:
        return np.cumsum(self.correct) / max(self.objects, 1)

    def average_precision(self) -> float | None:
        """In per cent, at 40 recall positions; None without objects."""
        if self.objects == 0:
            return None
        sampled = self.precision()[self.correct][_recall_samples(int(self.correct.sum()), self.objects)]
        return float(100 * np.maximum.accumulate(sampled[::-1]).sum() / RECALL_POSITIONS)

    def counts(self, threshold: float) -> tuple[int, int]:
        """True and false positives."""
        passed = self.correct[self.scores >= threshold]
        return int(passed.sum()), int((~passed).sum())


def _recall_samples(found: int, objects: int) -> list[int]:
    """Which true positives, by rank, stand for recall 1/40, 2/40 and so on.

    OpenPCDet takes the one whose recall is nearest, each at most once, and always the last. That cannot
    fill 40 positions from 40 objects or fewer, so there each takes the first that reaches its recall.
    """
    positions = range(1, RECALL_POSITIONS + 1)
    if objects <= RECALL_POSITIONS:
        reached = math.ceil(RECALL_POSITIONS * found / objects)
        return [min(math.ceil(k * objects / RECALL_POSITIONS), found) - 1 for k in positions[:reached]]
    ranks = [0]
    for k in positions:
        if ranks[-1] < found - 1:
            nearest = math.ceil(k * objects / RECALL_POSITIONS - 1.5)
            ranks.append(min(max(nearest, ranks[-1] + 1), found - 1))
    return ranks[1:]


@dataclass(frozen=True)
class Outcome:
    """One frame's detections beside its objects."""

    frame: Frame
    found: Found
    labels: list[str]
    """The class of each detection."""
    matches: dict[Overlap, Ints]
    best_iou: Floats
    """For each object, the best 3D IoU of a detection of its class."""

    @classmethod
    def of(cls, frame: Frame, found: Found, classes: Sequence[str], min_iou: float) -> "Outcome":
        labels = [classes[label] for label in found.labels]
        same = np.array(labels, str)[:, None] == np.array([item.label for item in frame.objects], str)
        bev, volume = (iou * same for iou in iou_matrix(found.boxes, frame.boxes()))
        matches: dict[Overlap, Ints] = {
            "bev": match(bev, found.scores, min_iou),
            "3d": match(volume, found.scores, min_iou),
            "seen": match(bev, found.scores, min(SEEN_IOU, min_iou)),
        }
        return cls(frame, found, labels, matches, volume.max(axis=0, initial=0))

    def counted(self, label: str | None, level: str) -> list[bool]:
        """For each object, whether it belongs to that class (None for any) and level."""
        return [
            label in (None, item.label) and item.difficulty is not None and level in ("all", item.difficulty)
            for item in self.frame.objects
        ]


def curve(outcomes: Sequence[Outcome], label: str | None, level: str, overlap: Overlap) -> Curve:
    """A box on an object of another level, or on an unscored one, is neither right nor wrong."""
    scores, correct, objects = [], [], 0
    for outcome in outcomes:
        counted = outcome.counted(label, level)
        objects += sum(counted)
        for name, score, matched in zip(
            outcome.labels, outcome.found.scores, outcome.matches[overlap], strict=True
        ):
            if label in (None, name) and (matched == UNMATCHED or counted[matched]):
                scores.append(score)
                correct.append(matched != UNMATCHED)
    return Curve.of(np.array(scores), np.array(correct, bool), objects)


def heading_errors_deg(outcomes: Sequence[Outcome], label: str, level: str, threshold: float) -> Floats:
    """From 0 to 180, for each object that was noticed. IoU cannot tell a box from its reverse; this can."""
    errors = []
    for outcome in outcomes:
        counted, found = outcome.counted(label, level), outcome.found
        for box, score, matched in zip(found.boxes, found.scores, outcome.matches["seen"], strict=True):
            if score >= threshold and matched != UNMATCHED and counted[matched]:
                errors.append(box[6] - outcome.frame.objects[matched].box[6])
    return np.degrees(abs(wrap_angle(errors)))


class Row(Record):
    """Figures in per cent, or None where there is nothing to count."""

    label: str
    difficulty: str
    objects: int
    bev_ap: float | None
    ap_3d: float | None
    precision: float | None
    recall: float | None
    """At the model's threshold, by 3D IoU."""
    noticed: float | None
    """Recall at the model's threshold and a bird's-eye IoU of 0.25."""
    heading_error_deg: float | None
    """The median."""


def table(outcomes: Sequence[Outcome], classes: Sequence[str], threshold: float) -> list[Row]:
    def percent(part: int, whole: int) -> float | None:
        return 100 * part / whole if whole else None

    def row(label: str, level: str) -> Row:
        volume = curve(outcomes, label, level, "3d")
        right, wrong = volume.counts(threshold)
        errors = heading_errors_deg(outcomes, label, level, threshold)
        return Row(
            label=label,
            difficulty=level,
            objects=volume.objects,
            bev_ap=curve(outcomes, label, level, "bev").average_precision(),
            ap_3d=volume.average_precision(),
            precision=percent(right, right + wrong) if volume.objects else None,
            recall=percent(right, volume.objects),
            noticed=percent(len(errors), volume.objects),
            heading_error_deg=float(np.median(errors)) if len(errors) else None,
        )

    return [row(label, level) for label in classes for level in LEVELS]


def operating_threshold(outcomes: Sequence[Outcome], classes: Sequence[str]) -> float:
    """The middle of the scores whose F1 for noticing objects is within half a point of the best.

    The overlap is loose, and the threshold capped, on purpose: dropping a real machine because its outline
    is rough would be unsafe.
    """
    curves, thresholds = (
        [curve(outcomes, label, "all", "seen") for label in classes],
        np.linspace(0.1, 0.65, 56),
    )
    right, wrong = np.sum([[one.counts(threshold) for threshold in thresholds] for one in curves], axis=0).T
    f1 = 2 * right / np.maximum(right + wrong + sum(one.objects for one in curves), 1)
    return float(np.median(thresholds[f1 >= f1.max() - 0.005]).round(2))
