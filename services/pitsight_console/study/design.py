"""A study's file."""

from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from pitsight.errors import InputError
from pitsight.items import Label, checked_name
from pitsight.jobs.requests import Train
from pitsight.settings import Names, Settings, layered, parse
from pitsight.store import digest

MOST_RUNS = 1000


def _named(values: object) -> object:
    """YAML reads a name such as 0.5 as a number, and an empty variant as nothing."""
    if not isinstance(values, dict):
        return values
    return {str(name): {} if own is None else own for name, own in values.items()}


class Trial(NamedTuple):
    variant: str
    seed: int
    tests: tuple[str, ...]


class Folds(Settings):
    dataset: str
    count: int = Field(5, ge=2, le=100)


class Design(Settings):
    name: str
    simulate: dict[str, dict[str, Any]] = {}
    """Datasets to make first: each with its `world`, that world's settings, and an `annotate` section."""
    models: dict[str, dict[str, Any]] = {}
    """Models to train next, for variants to name as their `base`: each with `train` and its settings."""
    train: Names = []
    test: Names = Field(min_length=1)
    seeds: list[int] = Field([0, 1, 2], min_length=1)
    folds: Folds | None = None
    """Cross-validate a small dataset of pictures by its groups. Each fold takes the place of a seed."""
    split: str | None = None
    iou: float | None = Field(None, gt=0, le=1)
    evaluate: dict[str, Any] = {}
    """Settings of `evaluate`."""
    figure: str | None = None
    """The column to plot and to rank by, instead of the score."""
    settings: dict[str, Any] = {}
    """For every variant."""
    variants: Annotated[dict[Label, dict[str, Any]], BeforeValidator(_named), Field(min_length=1)]
    """Settings of `train`. Each may also name its own `train` datasets, or a `base` model."""
    each_test: dict[str, dict[str, Any]] = {}
    """For a test set, settings with which every variant is trained anew, and then scored on it alone."""
    published: Annotated[dict[str, float], BeforeValidator(_named)] = {}
    """Other people's scores for some of the variants, to rank ours against."""

    @property
    def repeats(self) -> list[int]:
        return list(range(self.folds.count)) if self.folds else self.seeds

    def split_of(self, test: str) -> str | None:
        """Of a dataset in folds, every frame that the model did not see."""
        return "all" if self.folds and test == self.folds.dataset else self.split

    def trainings(self) -> dict[Trial, Train]:
        if len(self.variants) * len(self.repeats) * max(len(self.each_test), 1) > MOST_RUNS:
            raise InputError(f"A study has at most {MOST_RUNS:,} trainings; split it.")
        if self.folds and self.folds.dataset not in self.test:
            raise InputError(f"'folds' names '{self.folds.dataset[:80]}', which is not among the test sets.")
        if unknown := self.published.keys() - self.variants.keys():
            raise InputError(f"'published' names '{min(unknown)}', which is no variant.")
        if self.each_test and self.each_test.keys() != set(self.test):
            raise InputError("'each_test' must name every test set, and nothing else.")
        groups: list[tuple[str, ...]] = [(test,) for test in self.each_test] or [tuple(self.test)]
        trials = (
            Trial(name, seed, tests) for seed in self.repeats for tests in groups for name in self.variants
        )
        return {trial: self._training(trial) for trial in trials}

    def first_trainings(self) -> list[Train]:
        return [self._request(name, dict(values), 0) for name, values in self.models.items()]

    def _training(self, trial: Trial) -> Train:
        variant, seed, tests = trial
        values = layered(layered(self.settings, self.each_test.get(tests[0], {})), self.variants[variant])
        mark = digest(variant, *(tests if self.each_test else ()))[:6]
        if self.folds:
            values["hold_out"] = {"dataset": self.folds.dataset, "fold": seed, "folds": self.folds.count}
        return self._request(f"{checked_name(self.name)[:40]}-{mark}-{seed}", values, seed)

    def _request(self, name: str, values: dict[str, Any], seed: int) -> Train:
        named, base = values.pop("train", self.train), values.pop("base", None)
        datasets = [named] if isinstance(named, str) else named
        if not datasets:
            raise InputError("Setting 'train' is missing.")
        return parse(
            Train, {"datasets": datasets, "name": name, "seed": seed, "base": base, "settings": values}
        )
