"""What a user asks of each step. The fields are those of the API's messages."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

from pitsight.errors import InputError
from pitsight.evaluation import Evaluation
from pitsight.items import Dataset, Model, Record, Recording
from pitsight.settings import read_config


class Request(Record):
    step: ClassVar[str]
    service: ClassVar[str]
    """It also names the queue."""
    makes: ClassVar[type[Record]]

    @property
    @abstractmethod
    def subject(self) -> str:
        """The name of what it makes, or of what it scores."""

    @property
    def inputs(self) -> set[tuple[str, str]]:
        """The kind and name of each item that it reads."""
        return set()

    def following(self, earlier: "Request") -> Self:
        """With its input, if left empty, named after what the earlier step makes."""
        return self

    def given(self, result: dict[str, Any]) -> Self:
        """With what could not be known until the earlier step had ended."""
        return self


class Simulate(Request):
    step = "simulate"
    service = "capture"
    makes = Recording

    world: str = ""
    name: str = ""
    frames: int | None = None
    seed: int | None = None
    preset: str | None = None
    settings: dict[str, Any] = {}

    @property
    def subject(self) -> str:
        return self.name

    def values(self) -> dict[str, Any]:
        return read_config(self.settings, frames=self.frames, seed=self.seed, preset=self.preset)


class Annotate(Request):
    step = "annotate"
    service = "annotation"
    makes = Dataset

    recording: str = ""
    name: str = ""
    settings: dict[str, Any] = {}

    @property
    def subject(self) -> str:
        return self.name or self.recording

    @property
    def inputs(self) -> set[tuple[str, str]]:
        return {(Recording.kind, self.recording)}

    def following(self, earlier: Request) -> Self:
        return self.model_copy(update={"recording": self.recording or earlier.subject})


class Train(Request):
    step = "train"
    service = "training"
    makes = Model

    datasets: list[str] = []
    name: str = ""
    recipe: str | None = None
    base: str | None = None
    """A model to fine-tune."""
    minutes: float | None = None
    steps: int | None = None
    seed: int | None = None
    settings: dict[str, Any] = {}

    @property
    def subject(self) -> str:
        return self.name

    @property
    def inputs(self) -> set[tuple[str, str]]:
        return {(Model.kind, self.base or ""), *((Dataset.kind, name) for name in self.datasets)}

    def following(self, earlier: Request) -> Self:
        return self.model_copy(update={"datasets": self.datasets or [earlier.subject]})

    def values(self) -> dict[str, Any]:
        if self.minutes is not None and self.steps is not None:
            raise InputError("Give minutes or steps, not both.")
        values = read_config(
            self.settings, recipe=self.recipe, minutes=self.minutes, steps=self.steps, seed=self.seed
        )
        if self.steps is not None:
            values.pop("minutes", None)
        return values


class Evaluate(Request):
    step = "evaluate"
    service = "training"
    makes = Evaluation

    model: str = ""
    dataset: str = ""
    split: str | None = None
    iou: float | None = None
    """By default the task's."""
    rival: str | None = None
    """Another model whose sites are left out too, so that both are scored on the same frames."""
    settings: dict[str, Any] = {}

    @property
    def subject(self) -> str:
        return self.model

    @property
    def inputs(self) -> set[tuple[str, str]]:
        return {(Dataset.kind, self.dataset), (Model.kind, self.model), (Model.kind, self.rival or "")}

    def following(self, earlier: Request) -> Self:
        if not isinstance(earlier, Train):
            return self
        dataset = self.dataset or next(iter(earlier.datasets), "")
        return self.model_copy(update={"model": self.model or earlier.name, "dataset": dataset})

    def given(self, result: dict[str, Any]) -> Self:
        if "version" not in result or self.model != result["name"]:
            return self
        return self.model_copy(update={"model": f"{result['name']}:{result['version']}"})


class Reconstruct(Request):
    step = "reconstruct"
    service = "inference"
    makes = Record

    model: str = ""
    settings: dict[str, Any] = {}

    @property
    def subject(self) -> str:
        return self.model

    @property
    def inputs(self) -> set[tuple[str, str]]:
        return {(Model.kind, self.model)}


class Import(Request):
    """It names a path, so it runs only in an embedded workspace. A server is sent what it made."""

    source: str
    name: str
    settings: dict[str, Any] = {}

    @property
    def subject(self) -> str:
        return self.name


class ImportRecording(Import):
    step = "import-recording"
    makes = Recording

    @property
    def is_live(self) -> bool:
        return self.source.lower().startswith(("ws://", "wss://"))


class ImportDataset(Import):
    step = "import-dataset"
    makes = Dataset


class ImportPictures(Import):
    step = "import-pictures"
    makes = Dataset


class ImportRocks(Import):
    step = "import-rocks"
    makes = Dataset


class ImportDrive(Import):
    step = "import-drive"
    makes = Recording


class ImportSorted(Import):
    step = "import-sorted"
    makes = Dataset


class ImportModel(Import):
    step = "import-model"
    makes = Model

    config: str


PIPELINE: dict[str, type[Request]] = {kind.step: kind for kind in (Simulate, Annotate, Train, Evaluate)}
REQUESTS = PIPELINE | {Reconstruct.step: Reconstruct} | {kind.step: kind for kind in Import.__subclasses__()}


def chained(requests: list[Request]) -> list[Request]:
    """The requests of a pipeline, with every input named."""
    places = [list(PIPELINE).index(request.step) for request in requests]
    if not places or places != list(range(places[0], places[-1] + 1)):
        raise InputError(f"A pipeline needs steps that follow each other, from {', '.join(PIPELINE)}.")
    linked = requests[:1]
    for request in requests[1:]:
        linked.append(request.following(linked[-1]))
    return linked
