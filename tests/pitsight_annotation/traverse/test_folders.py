import shutil

import pytest

from pitsight.errors import InputError
from pitsight.items import Dataset
from pitsight.traverse.dataset import picture_files, samples
from pitsight_annotation.formats import task_of_labels


def sort_into(folder, pictures, go="go", no_go="no_go"):
    for index, (data, is_blocked) in enumerate(pictures):
        (own := folder / (no_go if is_blocked else go)).mkdir(parents=True, exist_ok=True)
        (own / f"{index:03d}.JPG").write_bytes(data)
    return folder


def content(workspace, name):
    frames = samples(workspace.store, workspace.get(Dataset, name))
    files = picture_files(workspace.store, frames)
    return {(data, one.is_blocked, one.frame.split) for data, one in zip(files, frames, strict=True)}


@pytest.mark.parametrize(("go", "no_go"), [("go", "no_go"), ("Free", "BLOCKED"), ("day 1/GO", "day 1/No-Go")])
def test_folders_import_by_their_names(workspace, ways, tmp_path, go, no_go):
    pictures = ways["warehouse"][:60]
    folder = sort_into(tmp_path / "mes données", pictures, go, no_go)
    (folder / "preview.jpg").write_bytes(pictures[0][0])
    dataset = workspace.import_data(folder, "sorted")
    assert {one[:2] for one in content(workspace, "sorted")} == set(pictures)
    assert all(set(size.objects) == {"go", "no_go"} for size in dataset.splits.values())
    assert "preview.jpg" in dataset.notes[0]


def test_other_names_can_be_renamed_and_a_zip_is_a_folder(workspace, ways, tmp_path):
    pictures = ways["warehouse"][:30]
    folder = sort_into(tmp_path / "own", pictures, "clear", "wall")
    workspace.import_data(folder, "renamed", rename={"clear": "go", "wall": "no_go"})
    workspace.import_data(
        shutil.make_archive(tmp_path / "a", "zip", sort_into(tmp_path / "z", pictures)), "zipped"
    )
    assert content(workspace, "renamed") == content(workspace, "zipped") != set()


def test_an_export_comes_back_the_same(farm, workspace, tmp_path):
    assert farm.export("vineyard", tmp_path / "out").left_out == 0
    workspace.import_data(tmp_path / "out", "back")
    assert content(workspace, "back") == content(farm, "vineyard")


@pytest.mark.parametrize(
    ("name", "is_copy", "message"),
    [
        ("no_go/copy.jpg", True, "two labels"),
        ("go/blocked/a.jpg", True, "both classes"),
        ("go/cut.jpg", False, "cut.jpg"),
    ],
)
def test_doubtful_folders_are_refused_and_leave_nothing(workspace, ways, tmp_path, name, is_copy, message):
    clear = next(data for data, is_blocked in ways["vineyard"] if not is_blocked)
    folder = sort_into(tmp_path / "in", ways["vineyard"][:20])
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(clear if is_copy else clear[:900])
    with pytest.raises(InputError, match=message):
        workspace.import_data(folder, "doubtful")
    assert workspace.store.keys("data") == []


def test_boxes_in_a_folder_named_free_stay_a_cameras(ways, tmp_path):
    folder = sort_into(tmp_path / "car park", ways["warehouse"][:4], "images/free", "images/busy")
    assert task_of_labels(folder) == "traverse"
    (folder / "annotations.json").write_text("{}")
    assert task_of_labels(folder) == "camera"
