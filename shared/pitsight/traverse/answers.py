"""What a traverse predictor tells its user."""

from collections.abc import Sequence
from typing import Literal, Protocol

from pydantic import Field

from pitsight.catalog import DEFAULT_TRAVERSE_MODELS
from pitsight.items import Record

Fault = Literal["too_dark", "too_bright", "blurred"]
Reason = Literal["clear", "blocked", "unfamiliar"] | Fault

STRANGER = 1.3
"""A starter is a stranger to a picture that is so many times less familiar to it than to the other."""


class TraverseAnswer(Record):
    source: str | None
    go: bool
    score: float
    """How sure the model is that the way is clear, from 0 to 1; 0 for a picture that it cannot judge."""
    threshold: float
    """The lowest score that is GO."""
    reason: Reason
    model: str
    reach_m: float | None
    """How far ahead it looks. Not known of a model that learned from folders of pictures."""
    unfamiliarity: float
    """About 1 for a picture like the training's."""
    blocking: list[list[float]] = Field(repr=False)
    """From 0 to 1, for each cell of a grid over the picture: how much it speaks against driving on."""
    novelty: list[list[float]] = Field(repr=False)
    """Likewise: how unlike the training's GO pictures the cell is."""

    def __bool__(self) -> bool:
        """So that `if answer:` cannot drive on at a NO GO."""
        return self.go

    @property
    def verdict(self) -> str:
        return "GO" if self.go else f"NO GO, {self.reason.replace('_', ' ')}"

    @property
    def models(self) -> list[str]:
        return [self.model]


class _Verdict(Protocol):
    """An answer, or its message."""

    @property
    def model(self) -> str: ...

    @property
    def go(self) -> bool: ...

    @property
    def score(self) -> float: ...

    @property
    def threshold(self) -> float: ...

    @property
    def unfamiliarity(self) -> float: ...


def most_cautious[Answer: _Verdict](answers: Sequence[Answer]) -> Answer:
    """Of several models' answers about one picture: any NO GO wins.

    The two starters know different worlds, so of them a stranger to the picture has no say.
    """
    if sorted(answer.model.partition(":")[0] for answer in answers) == sorted(DEFAULT_TRAVERSE_MODELS):
        least = min(answer.unfamiliarity for answer in answers)
        answers = [answer for answer in answers if answer.unfamiliarity <= STRANGER * least]
    return min(answers, key=lambda answer: (answer.go, answer.score - answer.threshold))
