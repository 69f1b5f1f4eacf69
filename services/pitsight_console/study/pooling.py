"""Precision and recall over all folds together, with intervals from drawing the groups again."""

import numpy as np

from pitsight.arrays import Floats
from pitsight.evaluation import Evaluation

RESAMPLINGS = 2000


def pooled_lines(variants: dict[str, list[Evaluation]]) -> list[str]:
    """A sentence for each variant. Those after the first are compared with it, on the same draws."""
    tallies = {name: _summed(folds) for name, folds in variants.items()}
    groups = sorted(set.intersection(*(set(own) for own in tallies.values())))
    if not groups:
        return []
    draws = np.random.default_rng(0).multinomial(
        len(groups), np.full(len(groups), 1 / len(groups)), RESAMPLINGS
    )
    draws = np.vstack([np.ones(len(groups)), draws])
    figures = {}
    for name, own in tallies.items():
        right, wrong, objects = (draws @ np.array([own[group] for group in groups])).T
        figures[name] = 100 * right / np.maximum([right + wrong, objects], 1)
    first, lines = next(iter(figures)), []
    for name, (precision, recall) in figures.items():
        line = (
            f"{name}, over all {len(groups)} groups: precision {_ranged(precision)}, recall "
            f"{_ranged(recall)}."
        )
        if name != first and figures[first][1].all():
            gain, change = 100 * (recall / figures[first][1] - 1), precision - figures[first][0]
            line += f" Against {first}: recall {_ranged(gain, '+')} per cent of its own,"
            line += f" precision {_ranged(change, '+')} points."
        lines.append(line)
    return [*lines, "Brackets hold 95 % intervals."]


def _summed(folds: list[Evaluation]) -> dict[str, Floats]:
    totals: dict[str, Floats] = {}
    for group, tally in (entry for fold in folds for entry in fold.tallies.items()):
        totals[group] = totals.get(group, np.zeros(3)) + tally
    return totals


def _ranged(values: Floats, sign: str = "") -> str:
    """The first value, and the interval of the rest."""
    low, high = np.percentile(values[1:], (2.5, 97.5))
    return f"{values[0]:{sign}.1f} ({low:{sign}.1f} to {high:{sign}.1f})"
