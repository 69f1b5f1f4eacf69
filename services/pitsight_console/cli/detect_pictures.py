"""`detect`, for pictures and videos."""

import json
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from pitsight.camera.answers import ImageAnswer
from pitsight.camera.video import frames_of
from pitsight.errors import BlindError
from pitsight_console.backend import PictureDetector
from pitsight_console.cli.output import print_table

if TYPE_CHECKING:
    from pitsight_console.sheet import Sheet


def search_pictures(
    file: str, detector: PictureDetector, as_json: bool, sheet: "Sheet | None", fail: Callable[[str], None]
) -> None:
    """A video's frames are numbered, and a blank one does not stop the rest."""
    for number, time_s, source in frames_of(file):
        title = file if number is None else f"{file}, frame {number}"
        try:
            answer = detector(source)
        except BlindError as error:
            fail(f"{title}: {error}")
            continue
        answer = ImageAnswer.of(answer.searched, answer.detections, file, answer.width, answer.height)
        if sheet:
            from pitsight_console.picture_plot import PicturePanel

            sheet.add(partial(PicturePanel.of, answer, source, number))
        if as_json:
            place = {} if number is None else {"frame": number, "time_s": time_s}
            print(json.dumps({**answer.model_dump(mode="json"), **place}), flush=True)
        else:
            _print_answer(answer, title)


def _print_answer(answer: ImageAnswer, title: str) -> None:
    print(
        f"{title.encode(errors='replace').decode()}: {answer.width} × {answer.height}, "
        f"{len(answer.detections)} found"
    )
    for search in answer.searched:
        print(
            f"{search.model} looked only for {', '.join(search.classes)}, and misses most that are "
            f"under {search.smallest_px:.0f} px"
        )
    if answer.detections:
        rows = ([item.label, round(item.score, 2), *map(round, item.box)] for item in answer.detections)
        print_table(["class", "score", "left", "top", "right", "bottom"], rows)
