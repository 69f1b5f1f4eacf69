"""How long training runs, and how far it has come."""

from dataclasses import dataclass, field

from pydantic import Field

from pitsight.settings import Settings


class Schedule(Settings):
    seed: int = Field(0, ge=0, lt=2**63)
    steps: int = Field(ge=1)
    minutes: float | None = Field(None, gt=0)
    """Optimise for this long instead of for `steps`. The result then depends on the machine's speed."""
    learning_rate: float = Field(gt=0)

    def part(self, share: float) -> "Schedule":
        """For one of several stages."""
        shorter = {
            "steps": max(round(share * self.steps), 1),
            "minutes": self.minutes and share * self.minutes,
        }
        return self.model_copy(update=shorter)


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    device: str = "cpu"
    history: list[dict[str, float]] = field(default_factory=list)
    """Mean loss terms, each with the step at which its stretch ended."""

    def then(self, stage: "Progress") -> "Progress":
        """With a later stage's steps counted on from its own."""
        history = [*self.history, *({**row, "step": row["step"] + self.step} for row in stage.history)]
        return Progress(self.step + stage.step, self.seconds + stage.seconds, stage.device, history)

    def share_of(self, schedule: Schedule) -> float:
        return min(
            self.seconds / (60 * schedule.minutes) if schedule.minutes else self.step / schedule.steps, 1.0
        )
