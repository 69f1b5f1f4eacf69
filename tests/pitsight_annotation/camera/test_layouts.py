import json
import shutil

import numpy as np
import pytest
from faster_coco_eval import COCO
from PIL import Image

from pitsight.camera.dataset import samples
from pitsight.camera.images import load_image
from pitsight.errors import InputError
from pitsight.items import Dataset

BOX = (20.0, 10.0, 60.0, 30.0)
LINE = "1 0.4 0.4 0.4 0.4\n"


def _write(root, files):
    """A value of None is a picture of 100 × 50."""
    for number, (name, text) in enumerate(files.items()):
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            Image.fromarray(np.random.default_rng(number).integers(0, 255, (50, 100, 3), np.uint8)).save(
                path, "JPEG"
            )
        else:
            path.write_bytes(text.encode())
    return root


def _coco(file_name="a.jpg", size=(100, 50), categories=None, **annotation):
    return json.dumps(
        {
            "categories": categories or [{"id": 7, "name": "buoy"}],
            "images": [{"id": 0, "file_name": file_name, "width": size[0], "height": size[1]}],
            "annotations": [{"image_id": 0, "category_id": 7, "bbox": [20, 10, 40, 20], **annotation}],
        },
        indent=1,
    )


def _objects(workspace, dataset):
    return [
        (sample.frame.split, one.label, one.box)
        for sample in samples(workspace.store, dataset)
        for one in sample.frame.objects
    ]


@pytest.mark.parametrize("layout", ["yolo", "coco"])
def test_a_dataset_comes_back_from_its_export(harbour, pictures, tmp_path, layout):
    folder = harbour.export("port", tmp_path / "out", format=layout).folder
    dataset = harbour.import_data(folder, f"port-{layout}")
    back = {sample.frame.id: sample for sample in samples(harbour.store, dataset)}
    assert (dataset.classes, dataset.splits) == (["vessel", "obstacle"], harbour.get(Dataset, "port").splits)
    for sample in pictures:
        assert back[sample.frame.id].frame.boxes() == pytest.approx(sample.frame.boxes(), abs=1e-3)
        assert back[sample.frame.id].image_bytes() == sample.image_bytes()
    if layout == "coco":
        assert back["000000"].frame.objects == pictures[0].frame.objects
        assert len(COCO(str(folder / "annotations" / "instances_test.json")).getAnnIds()) == sum(
            dataset.splits["test"].objects.values()
        )


ROBOFLOW_CATEGORIES = [
    {"id": 0, "name": "things", "supercategory": "none"},
    {"id": 7, "name": "buoy", "supercategory": "things"},
]
LAYOUTS = {
    "listed over its folder": {
        "obj.names": "boat\nbuoy",
        "valid.txt": "data/obj_train_data/a.jpg",
        "obj_train_data/a.jpg": None,
        "obj_train_data/a.txt": LINE,
    },
    "untidy": {
        "data.yaml": "names: [no, buoy]",
        "notes.yaml": "- a",
        "val/images/Bå.jfif": None,
        "val/labels/ba\u030a.TXT": LINE,
        "val/labels/README.txt": "Ships",
    },
    "COCO with no bbox": {
        "val/a.jpg": None,
        "val/c.json": _coco(bbox=None, attributes=[], segmentation=[[20, 10, 60, 15, 30, 30]]),
    },
    "Roboflow": {
        "data.yaml": "val: ../gone\ndownload: touch x\nnames: [boat, buoy]",
        "Valid/images/a.jpg": None,
        "Valid/labels/a.txt": LINE,
    },
    "Ultralytics": {
        "set.yml": "names: {0: boat, 1: buoy}",
        "images/val/a.JPG": None,
        "labels/val/a.txt": LINE,
    },
    "CVAT": {
        "obj.names": "boat\r\nbuoy\r\n",
        "obj_Validation_data/a.jpg": None,
        "obj_Validation_data/a.txt": LINE,
    },
    "listed": {
        "classes.txt": "boat\nbuoy",
        "val.txt": "data/all/a.jpg\n",
        "all/a.jpg": None,
        "all/a.txt": LINE,
    },
    "polygon": {"classes.txt": "boat\nbuoy", "val/a.jpg": None, "val/a.txt": "1 0.2 0.2 0.6 0.3 0.3 0.6"},
    "typed": {
        "classes.txt": "boat\nbuoy",
        "val/a.jpg": None,
        "val/a.txt": "\ufeffclass;x;y;w;h\r\n\r\n1;0,4;0,4;0,4;0,4\r\n",
    },
    "Roboflow COCO": {
        "valid/a.jpg": None,
        "valid/_annotations.coco.json": _coco(categories=ROBOFLOW_CATEGORIES),
    },
    "CVAT COCO": {"images/val/a.jpg": None, "annotations/instances_val.json": _coco()},
    "COCO polygon": {
        "val/a.jpg": None,
        "val/c.json": _coco(bbox=[], segmentation=[[20, 10, 60, 15, 30, 30]]),
    },
    "turned COCO": {
        "val/a.jpg": None,
        "val/c.json": _coco(bbox=[30, 0, 20, 40], attributes={"rotation": 90}),
    },
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("is_zipped", [False, True])
def test_each_tools_layout_gives_the_same_box_and_is_not_altered(workspace, tmp_path, name, is_zipped):
    folder = _write(tmp_path / "my data", LAYOUTS[name])
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    dataset = workspace.import_data(
        shutil.make_archive(tmp_path / "a", "zip", folder) if is_zipped else folder, "set"
    )
    assert _objects(workspace, dataset) == [("val", "buoy", BOX)]
    assert "things" not in dataset.classes
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before


NAMED = {"classes.txt": "boat\nbuoy", "images/a.jpg": None}


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({**NAMED, "labels/a.txt": LINE + "\n2 0.4 0.4 0.4 0.4"}, r"a\.txt, line 3, has the class 2"),
        ({**NAMED, "labels/a.txt": "1 40 20 40 20"}, r"a\.txt, line 1, .* not pixels"),
        ({**NAMED, "labels/a.txt": "1 0.4 0.4 nan 0.4"}, r"a\.txt, line 1, is not"),
        ({**NAMED, "labels/a.txt": LINE, "labels/b.txt": LINE}, r"b\.txt has no picture"),
        ({**NAMED, "images/a.jpg": "text", "labels/a.txt": LINE}, r"a\.jpg is truncated"),
        ({"a.jpg": None, "c.json": _coco(category_id=8)}, r"c\.json, line 17, .* category 8"),
        ({"a.jpg": None, "c.json": _coco(bbox=[1, "x", 2, 2])}, r"c\.json, line 17, .* 'bbox'"),
        ({"a.jpg": None, "c.json": _coco("../../b.jpg")}, r"c\.json, line 9, .* not in"),
        ({"a.jpg": None, "c.json": _coco(size=(200, 100))}, "is 200 × 100, but it is 100 × 50"),
        ({"a.jpg": None, "c.json": _coco()[:-20]}, r"c\.json, line \d+, is not valid JSON"),
        ({**NAMED, "labels/a.txt": LINE, "data.yaml": "names: [buoy, boat]"}, "name different classes"),
        ({**NAMED, "labels/a.txt": "oops"}, r"a\.txt, line 1, is not"),
        ({"cam2/a.jpg": None, "c.json": _coco("cam1/a.jpg")}, "names cam1/a.jpg, which is not in"),
        ({"a.jpg": None, "c.json": _coco(bbox=[0.2, 0.2, 0.4, 0.4])}, "COCO's are in pixels"),
        ({"a.jpg": None}, "no YOLO or COCO labels"),
    ],
)
def test_an_error_names_the_file_and_line_and_leaves_nothing(workspace, tmp_path, files, reason):
    with pytest.raises(InputError, match=reason):
        workspace.import_data(_write(tmp_path / "set", files), "set")
    assert workspace.store.keys("data") == []


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_boxes_drawn_on_a_sideways_picture_turn_with_it(workspace, tmp_path, orientation):
    pixels, tags = np.zeros((50, 100), np.uint8), Image.Exif()
    pixels[10:30, 20:60], tags[0x0112] = 255, orientation
    folder = _write(tmp_path / "set", {"c.json": _coco("a.png")})
    Image.fromarray(pixels).save(folder / "a.png", exif=tags)
    ((_, _, box),) = _objects(workspace, workspace.import_data(folder, "set"))
    (exported,) = workspace.export("set", tmp_path / "out").folder.rglob("*.png")
    assert box == Image.open(exported).getbbox() == Image.fromarray(load_image(folder / "a.png")).getbbox()


def test_copies_of_one_original_share_a_split(workspace, tmp_path):
    names = [f"photo{original}_jpg.rf.{copy}" for original in range(12) for copy in "abc"]
    files = {
        f"train/{name}.{ending}": text for name in names for ending, text in (("jpg", None), ("txt", LINE))
    }
    frames = [
        one.frame
        for one in samples(workspace.store, workspace.import_data(_write(tmp_path / "set", files), "set"))
    ]
    assert len({(frame.id.partition(".")[0], frame.group, frame.split) for frame in frames}) == 12
    assert {frame.split for frame in frames} == {"train", "val", "test"}


def test_a_format_of_another_task_is_refused(harbour, tmp_path):
    with pytest.raises(InputError, match="for lidar items"):
        harbour.export("port", tmp_path / "out", format="openpcdet")


def test_roboflows_own_exports(workspace, outside_samples):
    vessels = workspace.import_data(outside_samples / "inland-vessels", "vessels", rename={"Ship": "vessel"})
    frames = [one.frame for one in samples(workspace.store, vessels)]
    assert [size.frames for size in vessels.splits.values()] == [72, 6, 7]
    assert (vessels.classes, len({frame.group for frame in frames})) == (["vessel"], 37)
    assert sum(not frame.objects for frame in frames) == 9
    rocks = workspace.import_data(outside_samples / "rock-photos", "rocks")
    assert sum(size.frames for size in rocks.splits.values()) == 168
