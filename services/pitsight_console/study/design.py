"""A study's file."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from pitsight.errors import InputError
from pitsight.items import Label, checked_name
from pitsight.jobs.requests import Train
from pitsight.settings import Settings, layered, parse
from pitsight.store import digest

MOST_RUNS = 1000


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _named(variants: object) -> object:
    """YAML reads a name such as 0.5 as a number, and an empty variant as nothing."""
    return (
        {str(name): values or {} for name, values in variants.items()}
        if isinstance(variants, dict)
        else variants
    )


Names = Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)]


class Design(Settings):
    name: str
    simulate: dict[str, dict[str, Any]] = {}
    """Datasets to make first: each with its `world`, that world's settings, and an `annotate` section."""
    train: Names
    test: Names
    seeds: list[int] = Field([0, 1, 2], min_length=1)
    split: str | None = None
    iou: float = Field(0.7, gt=0, le=1)
    settings: dict[str, Any] = {}
    """For every variant."""
    variants: Annotated[dict[Label, dict[str, Any]], BeforeValidator(_named), Field(min_length=1)]
    """Settings of `train`. Each may also name its own `train` datasets, or a `base` model."""
    published: Annotated[dict[str, float], BeforeValidator(_named)] = {}
    """Other people's scores for some of the variants, to rank ours against."""

    def trainings(self) -> dict[tuple[str, int], Train]:
        if len(self.variants) * len(self.seeds) > MOST_RUNS:
            raise InputError(f"A study has at most {MOST_RUNS:,} trainings; split it.")
        if unknown := self.published.keys() - self.variants.keys():
            raise InputError(f"'published' names '{min(unknown)}', which is no variant.")
        return {
            (variant, seed): self._training(variant, seed) for seed in self.seeds for variant in self.variants
        }

    def _training(self, variant: str, seed: int) -> Train:
        values = layered(self.settings, self.variants[variant])
        datasets, base = _listed(values.pop("train", self.train)), values.pop("base", None)
        name = f"{checked_name(self.name)[:40]}-{digest(variant)[:6]}-{seed}"
        return parse(
            Train, {"datasets": datasets, "name": name, "seed": seed, "base": base, "settings": values}
        )
