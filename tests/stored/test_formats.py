"""What an earlier Pitsight stored must open whole. Add a workspace for each new format, and change none."""

import json
import zipfile
from pathlib import Path

import pytest

from pitsight.errors import InputError
from pitsight.items import FORMAT_VERSION, Dataset, Model, Recording
from pitsight.lidar.dataset import samples
from pitsight.tokens import Tokens
from pitsight_console import Workspace
from pitsight_console.overview import overview_of

pytestmark = pytest.mark.system

TASKS = ("lidar", "camera", "shape", "traverse")


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name(f"format-{request.param}.zip")) as archive:
        archive.extractall(tmp_path / "stored")
    return Workspace(tmp_path / "stored")


@pytest.mark.parametrize("task", TASKS)
def test_a_recording_labels_as_it_did_and_its_dataset_is_read_to_the_last_file(stored, task, tmp_path):
    dataset = stored.get(Dataset, task)
    assert stored.annotate(task, name="again").splits == dataset.splits
    assert overview_of(stored.files(dataset), dataset).measures
    assert stored.export(task, tmp_path / "out", kind=Dataset).frames >= 2


def test_a_model_predicts_and_trains_on_and_its_promotion_jobs_and_token_stand(stored):
    model, frame = stored.get(Model, "tiny"), next(samples(stored.store, stored.get(Dataset, "lidar")))
    assert stored.load_model("tiny").detect(frame.points()).models == ["tiny:1"]
    assert "tiny:1" in stored.promoted()
    assert [job.state for job in stored.jobs.all()] == ["succeeded"] * 9
    assert [token.name for token in Tokens(stored.store).read(stored.store.keys("tokens"))] == ["shovel"]
    assert stored.train("lidar", name="tiny", base="tiny", steps=1).lineage.base == model.reference


@pytest.mark.parametrize(
    ("kind", "key"), [(Recording, "recordings/lidar"), (Dataset, "datasets/lidar"), (Model, "models/tiny/1")]
)
def test_an_item_of_a_newer_format_is_refused_by_name(stored, kind, key):
    manifest = json.loads(stored.store.get(f"{key}.json"))
    stored.store.put(f"{key}.json", json.dumps(manifest | {"format": FORMAT_VERSION + 1}).encode())
    with pytest.raises(InputError, match=rf"{key}\.json has format {FORMAT_VERSION + 1}"):
        stored.get(kind, key.split("/")[1])
