"""The page on which a model is tried on a file."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile

from pitsight.camera.endings import IMAGE_ENDINGS
from pitsight.errors import InputError
from pitsight.formats.clouds import READERS, read_cloud
from pitsight.items import Model
from pitsight.lidar import wire
from pitsight.rpc.transport import CHUNK_BYTES, MAX_MESSAGE_BYTES
from pitsight.v1.cloud_pb2 import PointCloud
from pitsight.v1.inference_pb2 import DetectRequest
from pitsight_console.dashboard.answers import answered
from pitsight_console.dashboard.pages import TASK_TITLES, Api, render

Task = Literal["lidar", "camera", "shape", "traverse"]
Optional = Annotated[float | None, Form()]

router = APIRouter(prefix="/try")


@router.get("")
def form(request: Request, api: Api, task: Task = "lidar", model: str = "") -> Response:
    models = [one.reference for one in api.all(Model) if one.task == task]
    endings = READERS if task == "lidar" else IMAGE_ENDINGS
    return render(request, "try", task=task, tasks=TASK_TITLES, models=models, model=model, endings=endings)


@router.post("")
def attempt(
    request: Request,
    api: Api,
    task: Annotated[Task, Form()],
    file: UploadFile,
    model: Annotated[str, Form()] = "",
    min_score: Optional = None,
    metres_per_pixel: Optional = None,
) -> Response:
    frame = DetectRequest(models=[model] if model else [], min_score=min_score)
    if task == "lidar":
        frame.cloud.CopyFrom(_cloud(file))
    elif (file.size or 0) > MAX_MESSAGE_BYTES - CHUNK_BYTES:
        raise InputError(f"{file.filename} is too large for the server; use the command line.")
    elif task == "shape":
        frame.rock.image = file.file.read()
        if metres_per_pixel is not None:
            frame.rock.question.metres_per_pixel = metres_per_pixel
    else:
        (frame.image if task == "camera" else frame.way).data = file.file.read()
    started = time.perf_counter()
    outcome = api.detect(frame)
    took_s = time.perf_counter() - started
    return render(request, "tried", name=file.filename, took_s=took_s, scene=answered(frame, outcome))


def _cloud(file: UploadFile) -> PointCloud:
    name = file.filename or ""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(
            folder, "cloud" + next((ending for ending in READERS if name.lower().endswith(ending)), "")
        )
        with path.open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        try:
            cloud = read_cloud(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
    wire.require_servable(cloud)
    return wire.cloud_message(cloud, compact=False)
