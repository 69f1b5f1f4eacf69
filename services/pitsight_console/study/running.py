"""Running a study's jobs. Whatever an earlier run finished is used again."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pitsight.evaluation import Evaluation
from pitsight.items import Dataset, Model
from pitsight.jobs.requests import Annotate, Evaluate, Request, Train, chained
from pitsight.settings import parse, read_config
from pitsight_console.study.design import Design, Trial
from pitsight_console.study.results import Run, Study
from pitsight_console.workspace import Commands


def run_study(commands: Commands, file: Path, out: Path | None, iou: float | None, at_once: int) -> Study:
    design = parse(Design, {"name": file.stem, **read_config(file, iou=iou)})
    trainings, folder = design.trainings(), (out or Path(f"{design.name}-results")).resolve()
    for name, given in design.simulate.items():
        values = dict(given)
        world, labelling = (
            str(values.pop("world", "mine")),
            parse(Annotate, {"settings": values.pop("annotate", {})}),
        )
        commands.resume(chained([commands.simulation(world, name, values, file.parent), labelling]))

    def with_weights(training: Train) -> Train:
        return training.model_copy(update={"settings": commands.with_weights(training.settings, file.parent)})

    trainings = {key: with_weights(one) for key, one in trainings.items()}
    for name in design.test:
        commands.get(Dataset, name).require_objects()
    for training in design.first_trainings():
        commands.resume([with_weights(training)])
    # A mistake in the last variant must not show only after the others have run for hours.
    for trial, training in trainings.items():
        if trial.seed == design.repeats[0]:
            commands.check(training)
    folder.mkdir(parents=True, exist_ok=True)

    def run(entry: tuple[Trial, Train]) -> list[Run]:
        (variant, seed, tests), training = entry
        model = Model.model_validate(commands.resume([training]).result)
        scorings: list[Request] = [
            Evaluate(
                model=model.reference,
                dataset=test,
                split=design.split_of(test),
                iou=design.iou,
                settings=design.evaluate,
            )
            for test in tests
        ]
        jobs = [commands.resume([scoring]) for scoring in scorings]
        return [
            Run(variant=variant, seed=seed, evaluation=Evaluation.model_validate(job.result)) for job in jobs
        ]

    runs = [one for own in _mapped(run, trainings.items(), at_once) for one in own]
    study = Study(
        name=design.name,
        runs=runs,
        published=design.published,
        folded=design.folds and design.folds.dataset,
        folder=folder,
        figure=design.figure,
    )
    study.write()
    return study


def _mapped[Value](
    work: Callable[[Value], list[Run]], values: Iterable[Value], at_once: int
) -> list[list[Run]]:
    """One at a time stays in this thread, where Ctrl-C can stop an embedded job."""
    if at_once == 1:
        return list(map(work, values))
    pool = ThreadPoolExecutor(at_once)
    try:
        return list(pool.map(work, values))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
