"""Every command as a typed method, the same on a folder and on a server."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from pitsight.catalog import DEFAULT_SHAPE_MODEL
from pitsight.errors import InputError, NotFoundError
from pitsight.evaluation import Evaluation
from pitsight.inputs import stored_in_parts
from pitsight.items import Dataset, Item, Model, Recording
from pitsight.jobs import Job
from pitsight.jobs.context import Watcher
from pitsight.jobs.requests import (
    Annotate,
    Evaluate,
    ImportModel,
    ImportRecording,
    Reconstruct,
    Request,
    Simulate,
    Train,
    chained,
)
from pitsight.settings import Config, choose, read_config
from pitsight.sources import source_name
from pitsight.store import digest
from pitsight_console.backend import Backend
from pitsight_console.checkpoints import read_checkpoint
from pitsight_console.folders import require_empty
from pitsight_console.resuming import begun

if TYPE_CHECKING:
    from pitsight.camera.images import ImageSource
    from pitsight.shape.answers import RockAnswer
    from pitsight.shape.cutout import Box
    from pitsight_console.export import Export
    from pitsight_console.study.results import Study


class Commands(Backend):
    """`config` is a dictionary or the path of a YAML file; the named arguments win over it.

    A step that is called again after an interruption, with the same arguments, resumes.
    """

    def simulate(
        self,
        world: str,
        name: str,
        *,
        frames: int | None = None,
        seed: int | None = None,
        preset: str | None = None,
        config: Config = None,
    ) -> Recording:
        request = self.simulation(
            world, name, read_config(config, frames=frames, seed=seed, preset=preset), _folder(config)
        )
        return Recording.model_validate(self._run([request]).result)

    def annotate(
        self, recording: str, *, name: str | None = None, task: str | None = None, config: Config = None
    ) -> Dataset:
        """`task` chooses the sensor, in a recording that has two."""
        request = Annotate(
            recording=recording, name=name or "", settings=read_config(_settings(config), task=task)
        )
        return Dataset.model_validate(self._run([request]).result)

    def train(
        self,
        *datasets: str,
        name: str,
        base: str | None = None,
        weights: str | os.PathLike[str] | None = None,
        mix: Mapping[str, float] | None = None,
        recipe: str | None = None,
        minutes: float | None = None,
        steps: int | None = None,
        seed: int | None = None,
        config: Config = None,
    ) -> Model:
        """`base` is a model to fine-tune, `weights` a checkpoint to start from; `mix` weights datasets."""
        values = read_config(
            _settings(config), mix=mix and dict(mix), weights=weights and os.fspath(weights), recipe=recipe
        )
        request = Train(
            datasets=datasets,
            base=base,
            name=name,
            recipe=recipe,
            minutes=minutes,
            steps=steps,
            seed=seed,
            settings=self.with_weights(values, Path() if weights else _folder(config)),
        )
        return Model.model_validate(self._run([request]).result)

    def evaluate(
        self, model: str, dataset: str, *, split: str | None = None, iou: float | None = None, **settings: Any
    ) -> Evaluation:
        """`settings` may be `lpips`, `posing` and `sources` for shape, and `most_frames` for traverse."""
        request = Evaluate(model=model, dataset=dataset, split=split, iou=iou, settings=settings)
        return self._evaluation(self._run([request]))

    def reconstruct(
        self,
        image: "ImageSource | Sequence[ImageSource]" = (),
        out: str | os.PathLike[str] | None = None,
        *,
        poses: str | os.PathLike[str] | None = None,
        mask: "ImageSource | None" = None,
        box: "Box | None" = None,
        model: str = DEFAULT_SHAPE_MODEL,
        **question: Any,
    ) -> "RockAnswer":
        """Make one rock's mesh and measure it, and write its files to the new or empty folder `out`.

        `poses` is a transforms.json, of which all pictures are used, or else those that `image` names.
        """
        from pitsight_console.rocks import mesh_settings, written

        if out is not None:
            require_empty(Path(out))
        settings = mesh_settings(image, poses, mask, box, question, self._put_input)
        job = self._run([Reconstruct(model=model, settings={**settings, "files": out is not None})])
        with self._job_files(job) as read:
            return written(job, read, source_name(poses or image), out)

    def pipeline(
        self,
        world: str,
        name: str,
        *,
        frames: int | None = None,
        seed: int | None = None,
        preset: str | None = None,
        recipe: str | None = None,
        minutes: float | None = None,
        steps: int | None = None,
        iou: float | None = None,
        config: Config = None,
    ) -> Evaluation:
        """Simulate, annotate, train and evaluate under one name.

        `config` holds the world's settings, and may have the sections `annotate` and `train`.
        """
        sections = _settings(config)
        simulate, annotate, train = (
            sections.pop(step, None) or {} for step in ("simulate", "annotate", "train")
        )
        if not all(isinstance(part, dict) for part in (simulate, annotate, train)):
            raise InputError(
                "A pipeline's sections 'simulate', 'annotate' and 'train' hold `key: value` lines."
            )
        values = read_config({**sections, **simulate}, frames=frames, seed=seed, preset=preset)
        requests = [
            self.simulation(world, name, values, _folder(config)),
            Annotate(settings=_settings(annotate)),
            Train(
                name=name,
                recipe=recipe,
                minutes=minutes,
                steps=steps,
                seed=seed,
                settings=self.with_weights(_settings(train), _folder(config)),
            ),
            Evaluate(iou=iou),
        ]
        return self._evaluation(self.resume(chained(requests)))

    def study(
        self,
        file: str | os.PathLike[str],
        out: str | os.PathLike[str] | None = None,
        *,
        iou: float | None = None,
    ) -> "Study":
        """Run variants × seeds × test sets, and write their table and plot to `out`."""
        from pitsight_console.study.running import run_study

        return run_study(self, Path(file), Path(out) if out else None, iou, self.trainings_at_once)

    def import_data(
        self,
        source: str | os.PathLike[str],
        name: str,
        *,
        objects: Config = None,
        colours: str | os.PathLike[str] | None = None,
        topic: str | None = None,
        odometry: str | None = None,
        commands: str | None = None,
        seconds: float | None = None,
        frames: int | None = None,
        conventions: Sequence[str] = (),
        rename: Mapping[str, str] | None = None,
    ) -> Recording | Dataset:
        """A labelled folder becomes a dataset. A bag, a rosbridge or bare clouds become a recording.

        `colours` says which colours are which classes, in a folder of pictures and masks. `odometry` and
        `commands` are topics, in a bag of a robot's pictures.
        """
        from pitsight_console.importing import import_request

        raw = read_config(
            _settings(objects),
            topic=topic,
            odometry=odometry,
            commands=commands,
            seconds=seconds,
            frames=frames,
        )
        labels = read_config(
            None,
            conventions=list(conventions) or None,
            rename=dict(rename or {}) or None,
            colours=colours and str(Path(colours).expanduser().absolute()),
        )
        return cast(Recording | Dataset, self._import(import_request(os.fspath(source), name, raw, labels)))

    def import_model(
        self, checkpoint: str | os.PathLike[str], config: str | os.PathLike[str], name: str
    ) -> Model:
        """From an OpenPCDet PointPillar and its YAML."""
        paths = [str(Path(path).expanduser().absolute()) for path in (checkpoint, config)]
        return cast(Model, self._import(ImportModel(source=paths[0], config=paths[1], name=name)))

    def export(
        self,
        name: str,
        out: str | os.PathLike[str],
        *,
        format: str | None = None,
        kind: type[Item] | None = None,
    ) -> "Export":
        """By default as `openpcdet`, `yolo`, `blender` or `folders`, by the task."""
        from pitsight_console.export import DEFAULT_FORMATS, FORMATS, export

        modules, misses = choose("format", format or "openpcdet", FORMATS), []
        for candidate in [Model] if ":" in name else [kind] if kind else modules:
            if candidate not in modules:
                raise InputError(f"A {candidate.kind} cannot be written as {format}.")
            try:
                item = self.get(candidate, name)
            except NotFoundError as error:
                misses.append(error)
            else:
                module = FORMATS[(format or DEFAULT_FORMATS[item.task]).lower()].get(
                    candidate, modules[candidate]
                )
                return export(self.files(item), item, module, Path(out))
        raise misses[0]

    def simulation(self, world: str, name: str, values: Mapping[str, Any], folder: Path) -> Simulate:
        """The request, once the files that `values` names, counted from `folder`, are in the store."""
        from pitsight_capture.own.prepare import prepared

        def import_scans(path: Path) -> str:
            files = sorted(path.iterdir()) if path.is_dir() else [path]
            marks = (f"{file.absolute()} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files)
            scans = f"scans-{digest(*marks)[:10]}"
            try:
                return self.get(Recording, scans).name
            except NotFoundError:
                return self._import(ImportRecording(source=str(path.absolute()), name=scans)).name

        return Simulate(
            world=world,
            name=name,
            settings=prepared(world, _settings(values), folder, self._put_input, import_scans),
        )

    def with_weights(self, values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        """Training settings, once the weights that they name, counted from `folder`, are stored."""
        if not isinstance(name := values.get("weights"), str | Path):
            return dict(values)
        data = read_checkpoint(str(name), folder, str(values.get("recipe")).lower() == "zero123")
        return {**values, "weights": stored_in_parts(Path(name).name, data, self._put_input)}

    def resume(self, requests: list[Request]) -> Job:
        """Run the steps that an earlier call left undone, and give the last one's job."""
        done = [
            job if job.state == "succeeded" else self.retry(job.id)
            for job in begun(self.jobs.all(), requests, self.get)
        ]
        if not (rest := requests[len(done) :]):
            return done[-1]
        return self._run([rest[0].given(done[-1].result or {}), *rest[1:]] if done else rest)

    def _evaluation(self, job: Job) -> Evaluation:
        return Evaluation.model_validate({**(job.result or {}), "report": str(self._report_path(job))})


def _folder(config: Config) -> Path:
    """What the paths in it count from."""
    return Path() if config is None or isinstance(config, Mapping) else Path(config).parent


def _settings(config: Config) -> dict[str, Any]:
    """A key that YAML read as a number is then refused as unknown, like any other."""
    return {str(key): value for key, value in read_config(config).items()}


def open_workspace(watcher: Watcher | None = None) -> Commands:
    """The server that PITSIGHT_SERVER names, or else the folder PITSIGHT_HOME."""
    if os.environ.get("PITSIGHT_SERVER"):
        from pitsight_console.remote import Server

        return Server(watcher=watcher)
    from pitsight_console.embedded import Workspace

    return Workspace(watcher=watcher)
