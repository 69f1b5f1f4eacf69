"""A study's file."""

from typing import Annotated, Any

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


class Folds(Settings):
    dataset: str
    count: int = Field(5, ge=2, le=100)


class Design(Settings):
    name: str
    simulate: dict[str, dict[str, Any]] = {}
    """Datasets to make first: each with its `world`, that world's settings, and an `annotate` section."""
    models: dict[str, dict[str, Any]] = {}
    """Models to train next, for variants to name as their `base`: each with `train` and its settings."""
    train: Names = Field(min_length=1)
    test: Names = Field(min_length=1)
    seeds: list[int] = Field([0, 1, 2], min_length=1)
    folds: Folds | None = None
    """Cross-validate a small camera dataset by its groups. Each fold takes the place of a seed."""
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
    published: Annotated[dict[str, float], BeforeValidator(_named)] = {}
    """Other people's scores for some of the variants, to rank ours against."""

    @property
    def repeats(self) -> list[int]:
        return list(range(self.folds.count)) if self.folds else self.seeds

    def split_of(self, test: str) -> str | None:
        """Of a dataset in folds, every frame that the model did not see."""
        return "all" if self.folds and test == self.folds.dataset else self.split

    def trainings(self) -> dict[tuple[str, int], Train]:
        if len(self.variants) * len(self.repeats) > MOST_RUNS:
            raise InputError(f"A study has at most {MOST_RUNS:,} trainings; split it.")
        if self.folds and self.folds.dataset not in self.test:
            raise InputError(f"'folds' names '{self.folds.dataset[:80]}', which is not among the test sets.")
        if unknown := self.published.keys() - self.variants.keys():
            raise InputError(f"'published' names '{min(unknown)}', which is no variant.")
        return {
            (variant, seed): self._training(variant, seed)
            for seed in self.repeats
            for variant in self.variants
        }

    def first_trainings(self) -> list[Train]:
        return [self._request(name, dict(values), 0) for name, values in self.models.items()]

    def _training(self, variant: str, seed: int) -> Train:
        values = layered(self.settings, self.variants[variant])
        if self.folds:
            values["hold_out"] = {"dataset": self.folds.dataset, "fold": seed, "folds": self.folds.count}
        return self._request(f"{checked_name(self.name)[:40]}-{digest(variant)[:6]}-{seed}", values, seed)

    def _request(self, name: str, values: dict[str, Any], seed: int) -> Train:
        named, base = values.pop("train", self.train), values.pop("base", None)
        datasets = [named] if isinstance(named, str) else named
        return parse(
            Train, {"datasets": datasets, "name": name, "seed": seed, "base": base, "settings": values}
        )
