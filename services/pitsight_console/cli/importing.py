"""The commands that bring a user's data and models in."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pitsight_console.cli.output import AsJson, pairs, print_dataset, watched_workspace

app = typer.Typer()


@app.command("import")
def import_data(
    source: Annotated[str, Argument(help="A bag, ws://HOST:9090, a labelled folder or ZIP, or bare clouds.")],
    name: Annotated[str, Option(help="The new recording's or dataset's name.")],
    objects: Annotated[Path | None, Option(help="For ROS: YAML that says which frames are objects.")] = None,
    colours: Annotated[
        Path | None, Option(help="For masks: a YAML map of classes and colours, or SimuShips' rule file.")
    ] = None,
    topic: Annotated[
        str | None, Option(help="For ROS: the topic of the clouds or pictures, if there are several.")
    ] = None,
    odometry: Annotated[str | None, Option(help="For a robot's bag: its odometry's topic, likewise.")] = None,
    commands: Annotated[
        str | None, Option(help="For a robot's bag: its speed commands' topic, or none.")
    ] = None,
    seconds: Annotated[float | None, Option(help="For ROS: stop after this long.")] = None,
    frames: Annotated[int | None, Option(help="For a recording: stop after this many frames.")] = None,
    convention: Annotated[
        list[str] | None, Option(help="For labels: how they differ, such as z-bottom.")
    ] = None,
    rename: Annotated[list[str] | None, Option(help="For labels: OLD=NEW, as in Car=light_vehicle.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a recording of scans or a robot's drive, or a dataset of labelled clouds, pictures or rocks."""
    from pitsight.items import Dataset

    renamed = pairs("--rename", "OLD=NEW", rename)
    with watched_workspace() as workspace:
        made = workspace.import_data(
            source,
            name,
            objects=objects,
            colours=colours,
            topic=topic,
            odometry=odometry,
            commands=commands,
            seconds=seconds,
            frames=frames,
            conventions=convention or (),
            rename=renamed,
        )
    if as_json:
        print(made.model_dump_json())
    elif isinstance(made, Dataset):
        print_dataset(made)
    else:
        objects_text = f"with the poses of {', '.join(made.classes)}" if made.classes else "with no objects"
        objects_text = "with odometry" if made.task == "traverse" else objects_text
        print("\n".join([f"Recording {made.name}: {made.frames} frames, {objects_text}.", *made.notes]))


def import_model(
    checkpoint: Annotated[Path, Argument(help="OpenPCDet's .pth of a PointPillar model.")],
    config: Annotated[Path, Option(help="The YAML that it was trained with.")],
    name: Annotated[str, Option(help="The model's name; it gets the next version.")],
    as_json: AsJson = False,
) -> None:
    """Make a model of an OpenPCDet checkpoint. No pickled code is run."""
    with watched_workspace() as workspace:
        made = workspace.import_model(checkpoint, config, name)
    print(
        made.model_dump_json()
        if as_json
        else f"Model {made.reference}: {', '.join(made.classes)}, threshold {made.threshold}."
    )
